apiVersion: apps/v1
kind: Deployment
metadata: { name: tickerfeed-batch }
spec:
  replicas: 1
  strategy: { type: Recreate } # The archive has one writer.
  selector: { matchLabels: { app.kubernetes.io/component: batch } }
  template:
    metadata:
      labels: { app.kubernetes.io/component: batch }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "6067" }
    spec:
      containers:
        - name: tickerfeed
          args: [batch]
          ports: [{ name: http, containerPort: 6067 }]
          resources:
            requests: { cpu: "4", memory: 4Gi }
            limits: { memory: 8Gi }
