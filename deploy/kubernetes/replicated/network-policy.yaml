apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: tensord-replicas
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: tensord}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: tensord-proxy}
      ports: [{port: grpc}, {port: metrics}]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - ports: [{port: 5432}] # The database may be anywhere. Add `to` once you know where.
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: tensord-proxy
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: tensord-proxy}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: tensord}
      ports: [{port: 50051}, {port: 9464}]
---
# For the Job of import.yaml.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: tensord-import
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: tensord-import}
  policyTypes: [Egress]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - ports: [{port: 5432}]
