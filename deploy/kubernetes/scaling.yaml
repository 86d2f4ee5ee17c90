# Needs prometheus-adapter, or another source of custom metrics, to offer each pod's sum of tickerfeed_lag.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: { name: tickerfeed-worker }
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: tickerfeed-worker }
  minReplicas: 2
  maxReplicas: 12
  metrics:
    - type: Pods
      pods:
        metric: { name: tickerfeed_lag }
        target: { type: AverageValue, averageValue: "5000" }
    # Lag is near zero in any worker that keeps up, so by itself it would take away workers that are needed.
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 70 }
  behavior: # Every change is a rebalance, so none is made in haste.
    scaleUp: { stabilizationWindowSeconds: 60 }
    scaleDown: { stabilizationWindowSeconds: 900, policies: [{ type: Pods, value: 1, periodSeconds: 300 }] }
