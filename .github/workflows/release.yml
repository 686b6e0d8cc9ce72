# A tag such as v0.1.0 publishes binaries, wheels, the image and the chart.
name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: write
  packages: write
env:
  GH_TOKEN: ${{ github.token }}
  # The repository's variables name the registry and the image's path in it.
  IMAGE: ${{ vars.REGISTRY }}/${{ vars.IMAGE_PATH }}
  REGISTRY: ${{ vars.REGISTRY }}
jobs:
  build:
    strategy:
      matrix:
        include:
          - {arch: amd64, runner: ubuntu-24.04}
          - {arch: arm64, runner: ubuntu-24.04-arm}
    runs-on: ${{ matrix.runner }}
    env:
      ARCH: ${{ matrix.arch }}
    steps:
      - uses: actions/checkout@v4
      - run: |
          docker login "$REGISTRY" --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker build --tag "$IMAGE:${GITHUB_REF_NAME#v}-$ARCH" .
          docker push "$IMAGE:${GITHUB_REF_NAME#v}-$ARCH"
          docker cp "$(docker create "$IMAGE:${GITHUB_REF_NAME#v}-$ARCH"):/usr/local/bin/mapreduce" "mapreduce-linux-$ARCH"
          "./mapreduce-linux-$ARCH" run examples/wordcount.yaml
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.arch }}
          path: mapreduce-linux-*
  wheel:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      # It builds in a manylinux container and runs a job there, as pyproject.toml says.
      - run: pipx run 'cibuildwheel>=3,<4' --output-dir dist
      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.runner }}
          path: dist/*.whl
  publish:
    needs: [build, wheel]
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: {path: dist, merge-multiple: true}
      - run: |
          version=${GITHUB_REF_NAME#v}
          docker login "$REGISTRY" --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker buildx imagetools create --tag "$IMAGE:$version" "$IMAGE:$version-amd64" "$IMAGE:$version-arm64"
          sed -i "s|repository: .*|repository: $IMAGE|" charts/mapreduce-operator/values.yaml
          helm package charts/mapreduce-operator --version "$version" --app-version "$version" --destination dist
          pipx run build --sdist --outdir dist
          gh release create "$GITHUB_REF_NAME" --notes-file CHANGELOG.md dist/*
