apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tensord
resources: [../../base]
components: [../../monitoring]
