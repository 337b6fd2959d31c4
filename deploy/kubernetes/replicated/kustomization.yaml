# Three to eight servers on your PostgreSQL, behind HAProxy. docs/deployment.md has the Secrets that they need.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tensord
labels:
  - pairs: {app.kubernetes.io/part-of: tensord}
    includeTemplates: true
resources:
  - ../base
  - proxy.yaml
  - scaling.yaml
  - network-policy.yaml
configMapGenerator:
  - name: tensord-proxy
    files: [haproxy.cfg]
patches:
  - path: base-patch.yaml
  - patch: |
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: tensord-data}
      $patch: delete
