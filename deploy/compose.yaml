# Everything on one machine, with ports on loopback only. See docs/guides/deployment.md.
name: tickerfeed

x-tickerfeed: &tickerfeed
  build: { context: .., dockerfile: deploy/Dockerfile }
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  depends_on:
    kafka: { condition: service_healthy }
    redis: { condition: service_healthy }

x-settings: &settings
  TICKERFEED_KAFKA: kafka:19092
  TICKERFEED_REDIS: redis://redis:6379
  TICKERFEED_MARKET_TIME_ZONE: ${TICKERFEED_MARKET_TIME_ZONE:-UTC}

services:
  worker:
    <<: *tickerfeed
    command: [worker]
    environment:
      <<: *settings
      TICKERFEED_TOKEN: ${TICKERFEED_TOKEN:?set it to a long random string}
      OMP_NUM_THREADS: "1" # A worker uses one core. For more, add workers.
    volumes: ["home:/data:ro"]
    ports: ["127.0.0.1:6070-6075:6066"]
    deploy: { replicas: 2 }
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:6066/readyz')"]
      interval: 10s
      start_period: 5m

  batch:
    <<: *tickerfeed
    command: [batch]
    environment:
      <<: *settings
      TICKERFEED_MASTER__SECURITIES: /master/securities.csv
      TICKERFEED_MASTER__RELATIONS: ${MASTER_RELATIONS-/master/relations.csv}
    volumes: ["home:/data", "${MASTER_FOLDER:-../tickerfeed/sample}:/master:ro"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:6067/readyz')"]
      interval: 10s
      start_period: 1m

  kafka:
    image: apache/kafka:4.1.2
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INSIDE://:19092,OUTSIDE://:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: INSIDE://kafka:19092,OUTSIDE://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INSIDE
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
    ports: ["127.0.0.1:9092:9092"]
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-cluster.sh, cluster-id, --bootstrap-server, "kafka:19092"]
      interval: 15s
      start_period: 1m

  redis:
    image: redis:7.4
    restart: unless-stopped
    command: [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it for Grafana's admin}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /dashboards/tickerfeed.json
    volumes:
      - ./grafana/datasource.yml:/etc/grafana/provisioning/datasources/prometheus.yml:ro
      - ./grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/tickerfeed.yml:ro
      - ./grafana/dashboard.json:/dashboards/tickerfeed.json:ro
    ports: ["127.0.0.1:3000:3000"]

volumes:
  home:
  kafka:
  redis:
  prometheus:
