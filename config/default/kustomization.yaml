apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- namespace.yaml
- ../crd
- operator.yaml
- keep.yaml
patches:
- target: {kind: "Namespace|CustomResourceDefinition|ValidatingAdmissionPolicy|ValidatingAdmissionPolicyBinding"}
  patch: |
    apiVersion: any
    kind: any
    metadata:
      name: any
      labels:
        flashsale.dev/keep: "true"
      annotations:
        argocd.argoproj.io/sync-options: Prune=false,Delete=false
        kustomize.toolkit.fluxcd.io/prune: disabled
