{{- if .Values.serviceMonitor.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "millrace.name" $ }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "millrace.labels" $ | nindent 4 }}
    {{- with .Values.serviceMonitor.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
spec:
  selector:
    matchLabels:
      {{- include "millrace.selectorLabels" . | nindent 6 }}
  endpoints:
    - port: http
{{- end }}
{{- if .Values.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "millrace.name" $ }}-dashboard
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "millrace.labels" $ | nindent 4 }}
    grafana_dashboard: "1"
data:
  millrace.json: {{ .Files.Get "dashboard.json" | toJson }}
{{- end }}
