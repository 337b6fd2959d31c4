# Closes tensord's pods in both directions, but for scrapes. The other policies each open a path.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: tensord-default
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/part-of: tensord}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
      ports: [{port: metrics}]
---
# Any pod of the cluster may call, and must then show a token.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: tensord-clients
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: tensord}
  policyTypes: [Ingress]
  ingress:
    - from: [{namespaceSelector: {}}]
      ports: [{port: grpc}]
