# Scrapes and alerts for the Prometheus Operator, and the dashboard for Grafana.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - service-monitor.yaml
  - prometheus-rule.yaml
  - ../../grafana
