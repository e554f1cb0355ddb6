apiVersion: v2
name: millrace
description: MapReduce as a Kubernetes operator
type: application
version: 0.1.0
appVersion: 0.1.0
