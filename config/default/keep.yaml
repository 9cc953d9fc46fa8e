# Without this, `kubectl delete -k` would take Redis's volume with the namespace, and every sale with the CRD.
# That command deletes this guard too, and no policy can protect a policy. The finalizers keep it in force for the next run.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: flashsale-keep
  finalizers: [flashsale.dev/keep]
spec:
  matchConstraints:
    objectSelector:
      matchLabels: {flashsale.dev/keep: "true"}
    resourceRules:
    - apiGroups: ["", apiextensions.k8s.io]
      apiVersions: [v1]
      resources: [namespaces, customresourcedefinitions]
      operations: [DELETE]
      scope: Cluster
  validations:
  - expression: "false"
    reason: Forbidden
    message: >-
      kept on purpose, as it holds flash sales or their orders. To erase them, remove its label flashsale.dev/keep
      and delete it by name
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: flashsale-keep
  finalizers: [flashsale.dev/keep]
spec:
  policyName: flashsale-keep
  validationActions: [Deny]
