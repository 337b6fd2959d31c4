apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: tensord
spec:
  selector:
    matchLabels: {app.kubernetes.io/part-of: tensord}
  jobLabel: app.kubernetes.io/name # The alerts and the dashboard expect the jobs tensord and tensord-proxy.
  endpoints:
    - {port: metrics, path: /metrics, interval: 15s}
