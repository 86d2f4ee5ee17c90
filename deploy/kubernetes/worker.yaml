apiVersion: apps/v1
kind: Deployment
metadata: { name: tickerfeed-worker }
spec:
  selector: { matchLabels: { app.kubernetes.io/component: worker } }
  strategy: { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } }
  template:
    metadata:
      labels: { app.kubernetes.io/component: worker }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "6066" }
    spec:
      containers:
        - name: tickerfeed
          args: [worker]
          env: [{ name: OMP_NUM_THREADS, value: "1" }] # A worker uses one core. For more, add workers.
          ports: [{ name: http, containerPort: 6066 }]
          resources:
            requests: { cpu: "1", memory: 1Gi }
            limits: { memory: 3Gi }
---
apiVersion: v1
kind: Service
metadata: { name: tickerfeed }
spec:
  selector: { app.kubernetes.io/component: worker }
  ports: [{ name: http, port: 6066, targetPort: http }]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: { name: tickerfeed-worker }
spec:
  maxUnavailable: 1
  selector: { matchLabels: { app.kubernetes.io/component: worker } }
