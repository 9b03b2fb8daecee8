# Format 2 with every key of an environment. Each later tfhatch must still open this file.
version: 2
environments:
  dev:
    root: infra
    var_files: [infra/dev.tfvars]
    backend_files: [infra/dev.tfbackend]
    images:
      web:
        args: {API_URL: "https://dev.example.com"}
  prod: # what customers use
    root: infra
    workspace: prod
    project: acme-prod
    region: europe-west1
    var_files: [infra/prod.tfvars]
    variables_in: {infra/prod.tfvars: [env, size]}
    backend: {bucket: acme-tfstate, prefix: prod, impersonate_service_account: deployer@acme-admin.iam.gserviceaccount.com}
    bucket_project: acme-admin
    bucket_location: EU
    image_refs: {web: "europe-docker.pkg.dev/acme/apps/web:stable"}
    images:
      web:
        target: release
        args: {API_URL: "https://example.com", VERSION: "1.10"}
        include_files: [web/.env.production]
    roots: # the other roots of its chain
      - path: network
        backend: {prefix: network/prod}
images: # for all environments
  web:
    dockerfile: web/Dockerfile
    context: web
