# The kinds of failure that tfhatch knows. The first entry that fits is taken.
#
#   match        a regular expression; case and line breaks do not matter
#   when         api-enabled: Service Usage says that ${api} is on in ${project}
#                new-accounts: this run has created a service account
#                new-grants: this run has granted a role
#                building: only in a build's output; always: there and elsewhere
#   patience     how long to keep retrying; without it the failure is permanent
#   needs_input  exit with 2, as for bad input
#
# ${name} is a named group of the match, or the run's project, bucket or terraform.

# Credentials

- id: gcp-impersonation-denied
  match: 'iam\.serviceAccounts\.getAccessToken'
  needs_input: true
  summary: You may not impersonate the service account that Terraform is set to use.
  fix: Ask for roles/iam.serviceAccountTokenCreator on that service account. A new grant can take 7 minutes.

- id: gcp-adc-expired
  match: 'invalid_grant|invalid_rapt|reauth related error'
  needs_input: true
  summary: Your Google Cloud credentials have expired or were revoked.
  fix: "Sign in again with: gcloud auth application-default login. If you use a key file, make a new key."

- id: gcp-token-rejected
  match: 'Error 401|invalid authentication credentials|unauthorized: |Unauthenticated request'
  needs_input: true
  summary: Google Cloud did not accept the access token.
  fix: A token in GOOGLE_OAUTH_ACCESS_TOKEN lasts an hour. Set a new one, or unset it to use your other credentials.

# APIs and billing

- id: gcp-api-propagating
  match: 'has not been used in project (?P<project>\S+) before or it is disabled.*?/apis/api/(?P<api>[a-z0-9.-]+)'
  when: api-enabled
  patience: 10m
  summary: ${api} is enabled, but not active yet.
  fix: Activation can take a few minutes. Run again when they have passed.

- id: gcp-quota-project
  match: 'has not been used in project 764086051850|requires a quota project|USER_PROJECT_DENIED'
  summary: The request was counted against a project that this account may not use for it.
  fix: "Set user_project_override = true and billing_project in the provider, and ask for roles/serviceusage.serviceUsageConsumer on that project."

- id: gcp-base-api-not-enabled
  match: 'has not been used in project (?P<project>\S+) before or it is disabled.*?/apis/api/(?P<api>(serviceusage|cloudresourcemanager)\.googleapis\.com)'
  summary: ${api} is not enabled in project ${project}, and Terraform needs it to enable the others.
  fix: Enable it at https://console.cloud.google.com/apis/library/${api}?project=${project}

- id: gcp-api-not-enabled
  match: 'has not been used in project (?P<project>\S+) before or it is disabled.*?/apis/api/(?P<api>[a-z0-9.-]+)'
  summary: ${api} is not enabled in project ${project}.
  fix: "Add a google_project_service for it, or run: gcloud services enable ${api} --project ${project}"

- id: gcp-billing-disabled
  match: 'billing must be enabled|billing account for .{0,40} is (not found|disabled)|(absent|closed|delinquent) billing account|requires billing to be enabled|BILLING_DISABLED'
  summary: Project ${project} has no working billing account.
  fix: Link one at https://console.cloud.google.com/billing/linkedaccount?project=${project}

# State

- id: gcs-name-taken
  match: 'requested bucket name is not available'
  summary: The bucket's name belongs to someone else. Bucket names are shared by all of Google Cloud.
  fix: Choose another name, such as one that starts with ${project}-.

- id: gcs-bucket-denied
  match: 'does not have storage\.objects\.\w+ access'
  summary: The bucket ${bucket} exists, but this account may not use it.
  fix: If it is your team's, ask for roles/storage.objectAdmin on it. If not, the name is taken, so choose another in the backend block.

- id: gcs-lock-race
  match: 'acquiring the state lock.*conditionNotMet.*object doesn''t exist'
  patience: 30s
  summary: The state was locked for a moment by another run.

- id: tf-lock-held
  match: 'acquiring the state lock.*Lock Info:( ID:\s(?P<id>\S+))?.*Who:\s(?P<who>\S+)'
  summary: The state is locked by ${who}.
  fix: "Wait for that run, for instance with --lock-timeout 10m. Only if it is dead: ${terraform} force-unlock ${id}"

- id: tf-errored-state
  match: 'errored\.tfstate|Failed to (save|persist) state'
  summary: Terraform could not save its state, and left it in errored.tfstate.
  fix: "Before anything else, run in the root: ${terraform} state push errored.tfstate && rm errored.tfstate"

- id: tf-backend-changed
  match: 'Backend configuration changed|approval for state migration|state migration when interactive input'
  needs_input: true
  summary: This root has state in another place than its backend now names.
  fix: "To move that state, run in the root: ${terraform} init -migrate-state"

- id: tf-stale-plan
  match: 'Saved plan is stale'
  patience: 30s
  summary: The state changed after the plan was made.

- id: tf-version
  match: 'Unsupported (Terraform|OpenTofu) Core version'
  needs_input: true
  summary: This project asks for another version of Terraform or OpenTofu.
  fix: Install a version that meets required_version, and name it with --tf-bin.

- id: tf-moved-held-back
  match: 'Moved resource instances excluded by targeting'
  summary: A moved block renames something that has to wait for the image, so Terraform refuses a partial plan.
  fix: "Record the move first, then run again. In the root, with your variables: ${terraform} apply -refresh-only"

- id: tf-image-data-source
  match: 'data.{1,3}google_artifact_registry_docker_image.*(Error 404|image was not found)|(Error 404|image was not found).*data.{1,3}google_artifact_registry_docker_image'
  summary: A data source looks up an image that is not in the registry, and tfhatch cannot build an image that is named that way.
  fix: Push that image once yourself, or write its reference out in the service, then run again.

# Cloud Run. These come before the general codes, which often wrap them.

- id: run-image-missing
  match: 'Image ''(?P<image>[^'']+)'' not found'
  summary: Cloud Run cannot find the image ${image}.
  fix: Check the image's region, project, repository and tag against what is in the registry.

- id: run-wrong-platform
  match: 'must support amd64/linux'
  summary: The image is not built for linux/amd64, which Cloud Run needs.
  fix: Run again with --rebuild. If the Dockerfile pins another platform, remove that first.

- id: run-container-failed
  match: 'container failed to start and listen|failed the configured startup probe'
  summary: The container did not start, or does not listen on the port that Cloud Run gives it in PORT.
  fix: Read its log at https://console.cloud.google.com/run?project=${project}, mend the cause, then run again with --rebuild.

- id: run-secret-grant-propagating
  match: 'Permission denied on secret'
  when: new-grants
  patience: 8m
  summary: The service may not read its secret yet. A new grant takes a few minutes.
  fix: If it lasts, check that roles/secretmanager.secretAccessor went to the service account that the error names.

- id: run-secret-denied
  match: 'Permission denied on secret: projects/[^/]+/secrets/(?P<secret>[^/ ]+)'
  summary: The service may not read the secret ${secret}.
  fix: Grant roles/secretmanager.secretAccessor on it to the service account that the error names, then run again.

- id: run-secret-no-version
  match: 'Secret projects/(?P<project>[^/]+)/secrets/(?P<secret>[^/ ]+)/versions/\S+ was not found'
  summary: The secret ${secret} has no value yet.
  fix: "Add one, then run again: gcloud secrets versions add ${secret} --project ${project} --data-file=-"

# A resource that names its service by a string is applied beside it, not after it.
- id: run-named-too-early
  match: 'Error 404: Resource ''(?P<name>[^'']+)'' of kind ''\w+''.{0,200}does not exist'
  patience: 5s
  summary: Something refers to the Cloud Run workload ${name}, which was not there.
  fix: Check that name and its region.

- id: run-public-forbidden
  match: 'do not belong to a permitted customer'
  summary: An organization policy forbids granting a role to allUsers or to outside accounts.
  fix: Remove that IAM member, or ask an administrator for an exception to domain restricted sharing.

- id: gcp-deletion-protection
  match: 'without setting deletion_protection'
  summary: The plan destroys a resource that has deletion protection.
  fix: If it really should go, set deletion_protection = false and apply that first.

# IAM

- id: gcp-account-propagating
  match: 'Service account \S+ does not exist|iam\.serviceaccounts\.actAs'
  when: new-accounts
  patience: 8m
  summary: A service account that was just created is not known everywhere yet.
  fix: This can take 7 minutes or more. If it lasts, check the account's name and your roles/iam.serviceAccountUser on it.

- id: gcp-account-missing
  match: 'Service account (?P<account>\S+) does not exist'
  summary: The service account ${account} does not exist.
  fix: Correct its name, or create it first.

- id: gcp-run-agent
  match: 'Cloud Run Service Agent does not have permission to get access tokens'
  patience: 8m
  summary: Cloud Run's service agent does not have its role yet.
  fix: If it lasts, give roles/run.serviceAgent back to the agent in project ${project}.

- id: gcp-iam-concurrent
  match: 'concurrent policy changes'
  patience: 2m
  summary: Two changes to one IAM policy collided.

# The registry

- id: ar-repo-missing
  match: 'Repository \\?"(?P<repository>[^"\\]+)\\?" not found'
  summary: The repository ${repository} does not exist where the image's name says.
  fix: Make the image's region, project and repository match the google_artifact_registry_repository.

- id: ar-name-invalid
  match: 'Missing image name'
  summary: The image's name stops at the repository.
  fix: Write it as REGION-docker.pkg.dev/PROJECT/REPOSITORY/IMAGE:TAG.

- id: ar-immutable
  match: 'tag immutability'
  summary: The repository does not allow a tag to be moved.
  fix: Give the image a new tag in the Terraform files or variables.

- id: ar-denied
  match: 'Permission \\?[''"]artifactregistry\.repositories\.(upload|download)Artifacts|failed to authorize.*403 Forbidden'
  summary: This account may not read and write the image's repository.
  fix: Ask for roles/artifactregistry.writer on it. A new grant can take 7 minutes.

# Docker

- id: docker-socket-denied
  match: 'permission denied while trying to connect to the Docker'
  when: always
  needs_input: true
  summary: You may not use the Docker engine.
  fix: "Join its group, then log in again: sudo usermod -aG docker YOUR_USER"

- id: docker-not-running
  match: 'Cannot connect to the Docker daemon'
  when: always
  needs_input: true
  summary: No Docker engine is running.
  fix: "Start Docker Desktop or Colima, or run: sudo systemctl start docker. To install it, see https://docs.docker.com/get-docker/"

- id: docker-needs-buildkit
  match: 'requires BuildKit'
  when: building
  summary: This Dockerfile needs BuildKit, and buildx is not installed.
  fix: "Install the buildx plugin: https://docs.docker.com/go/buildx/"

- id: docker-no-emulation
  match: 'exec format error'
  when: building
  summary: The engine cannot run a program of this linux/amd64 build.
  fix: "On an Arm machine, add emulation: docker run --privileged --rm tonistiigi/binfmt --install amd64"

- id: docker-hub-limit
  match: 'reached your (unauthenticated )?pull rate limit'
  when: building
  summary: Docker Hub's limit on pulls is used up.
  fix: Sign in to Docker Hub with docker login, or wait some hours.

- id: docker-pull-interrupted
  match: 'failed to (do request|copy|fetch \w+ token).{0,300}(i/o timeout|handshake timeout|connection reset|unexpected EOF|\b50[234] )'
  when: building
  patience: 2m
  summary: A base image could not be downloaded.

# Any API

- id: gcp-already-exists
  match: 'Error 409: .*(already exists|already own)'
  summary: Something that Terraform wants to create exists already, and is not in its state.
  fix: "If it belongs to this project, adopt it and run again. In the root, with your variables: ${terraform} import ADDRESS ID. If not, choose another name."

- id: gcp-rate-limit
  match: '(Error|status:) 429.*(per (minute|second|100 seconds)|rate ?limit|too many requests)|(status:|HTTP) 429|toomanyrequests|rateLimitExceeded'
  patience: 3m
  summary: Google Cloud asks for fewer requests.

- id: gcp-quota
  match: 'Quota (limit .{0,80} has been exceeded|violated|exceeded)'
  summary: A quota of project ${project} is too low for this.
  fix: Ask for less, or raise it at https://console.cloud.google.com/iam-admin/quotas?project=${project}

- id: gcp-permission-denied
  match: 'Error 403'
  summary: Google Cloud denied the request.
  fix: Ask an administrator of project ${project} for a role with the permission that the error names.

- id: gcp-unavailable
  match: '(Error|status:|status code|response code) (500|502|503|504)\b|Error code 14,|unexpected status.{0,400}: 50[0234]\b'
  patience: 2m
  summary: The server had a passing fault.

- id: network-unreachable
  match: 'no such host|network is unreachable|certificate signed by unknown authority|failed to verify certificate'
  summary: The server cannot be reached from this machine.
  fix: Check your connection, and HTTPS_PROXY if you use a proxy.

- id: network-refused
  match: '(dial|proxyconnect) tcp.{0,80}connection refused'
  patience: 10s
  summary: The server refused the connection.
  fix: Check any custom endpoint or proxy that you have set.

- id: network-interrupted
  match: 'connection reset|broken pipe|i/o timeout|handshake timeout|Client\.Timeout|unexpected EOF|": EOF|cannot assign requested address|server misbehaving|use of closed network connection|(Get|Put|Post|Head|Patch) "[^"]+": context deadline exceeded'
  patience: 2m
  summary: The connection broke off.
  fix: Check your connection, then run again.
