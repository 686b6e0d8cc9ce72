# Runs job.yaml in a cluster. The variable MAPREDUCE_IMAGE is the operator's image, and the file
# variable KUBECONFIG is a kubeconfig for the service account in rbac.yaml.
mapreduce:
  image:
    name: $MAPREDUCE_IMAGE
    entrypoint: [""]
  script:
    - mapreduce submit job.yaml --generate-name --output "s3://results/$CI_COMMIT_SHA" --set ttlSecondsAfterFinished=86400
