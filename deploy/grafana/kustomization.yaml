# The dashboard as a ConfigMap, with the label that Grafana's sidecar looks for.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
configMapGenerator:
  - name: tensord-dashboard
    files: [tensord.json]
    options:
      disableNameSuffixHash: true
      labels: {grafana_dashboard: "1"}
