# Format 1 with every key. Each later tfhatch must still open this file.
version: 1
root: infra/prod # the root to deploy
roots: # one entry for each root and workspace
  - path: infra/prod # required
    workspace: prod
    project: acme-prod
    var_files: [infra/prod/prod.tfvars]
    backend_files: [infra/prod/prod.tfbackend]
    backend: {bucket: acme-tfstate, prefix: prod} # only these two keys
    bucket_project: acme-admin
    bucket_location: EU
    image_refs: {api: "europe-docker.pkg.dev/acme/apps/api:latest"}
images:
  api:
    dockerfile: api/Dockerfile
    context: .
    target: release
    args: {VERSION: "1.10"}
    secrets:
      npmrc: {file: .npmrc}
      token: {env: NPM_TOKEN}
