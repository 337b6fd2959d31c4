apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: tensord
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: tensord}
  minReplicas: 3
  maxReplicas: 8 # The proxy knows this many; see haproxy.cfg and proxy.yaml.
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 100} # Of the request, which is half of the limit.
  # Each step moves some sessions to another replica, so take few.
  behavior:
    scaleUp:
      stabilizationWindowSeconds: 60
    scaleDown:
      stabilizationWindowSeconds: 900
      policies: [{type: Pods, value: 1, periodSeconds: 300}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tensord
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: tensord}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tensord-proxy
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: tensord-proxy}
