# Sums the fourth column of CSV files for each value of the first.
apiVersion: millrace.dev/v1alpha1
kind: MapReduceJob
metadata:
  name: revenue
spec:
  inputs:
    - path: s3://data/visits/*.csv
      format: Csv
      csv: {header: false}
  map: {builtin: Fields, key: [1], value: [4]}
  reduce: {builtin: Sum}
  output:
    path: s3://data/out/revenue
  storage:
    secretName: s3
