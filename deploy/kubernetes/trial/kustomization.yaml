# The replicated service with a small PostgreSQL of its own, which has no standby, backup or TLS.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tensord
labels:
  - pairs: {app.kubernetes.io/part-of: tensord}
    includeTemplates: true
resources:
  - ../replicated
  - postgres.yaml
configMapGenerator:
  - name: tensord-postgres
    files: [postgres.sh]
patches:
  # So that all of it fits on one small node.
  - patch: |
      apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: tensord}
      spec:
        template:
          spec:
            containers:
              - name: tensord
                resources:
                  requests: {cpu: 250m, memory: 512Mi}
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: tensord-proxy}
      spec:
        template:
          spec:
            containers:
              - name: haproxy
                resources:
                  requests: {cpu: 250m, memory: 512Mi}
