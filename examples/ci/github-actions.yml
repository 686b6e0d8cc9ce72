# Runs job.yaml in a cluster. The variable MAPREDUCE_URL is where the binary is, and the secret
# KUBECONFIG_TEXT is a kubeconfig for the service account in rbac.yaml.
name: mapreduce
on: [push]
jobs:
  run:
    runs-on: ubuntu-latest
    env:
      KUBECONFIG: ${{ github.workspace }}/kubeconfig
    steps:
      - uses: actions/checkout@v4
      - run: |
          curl --fail --location --output mapreduce "$MAPREDUCE_URL" && chmod +x mapreduce
          printenv KUBECONFIG_TEXT >"$KUBECONFIG"
        env:
          MAPREDUCE_URL: ${{ vars.MAPREDUCE_URL }}
          KUBECONFIG_TEXT: ${{ secrets.KUBECONFIG_TEXT }}
      - run: ./mapreduce submit job.yaml --generate-name --output "s3://results/$GITHUB_SHA" --set ttlSecondsAfterFinished=86400
