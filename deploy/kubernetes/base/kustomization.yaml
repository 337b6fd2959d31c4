# One server, with SQLite on a volume. docs/deployment.md has the Secrets that it needs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tensord
labels:
  - pairs: {app.kubernetes.io/part-of: tensord}
    includeTemplates: true
images:
  - name: tensord
    newName: tensord # Where you pushed it.
    newTag: 0.1.0
resources:
  - namespace.yaml
  - server.yaml
  - volume.yaml
  - services.yaml
  - network-policy.yaml
