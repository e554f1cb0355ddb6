apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "millrace.name" $ }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "millrace.labels" $ | nindent 4 }}
spec:
  # With one replica, this still lets a node be drained.
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "millrace.selectorLabels" . | nindent 6 }}
