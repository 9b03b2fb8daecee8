area: AWS
title: AWS permissions, quotas and conflicts
cloud: aws
kinds:
  - id: aws-org-policy
    example: "AccessDenied: User: arn:aws:iam::123456789012:user/ana is not authorized to perform: ec2:CreateVpc with an explicit deny in a service control policy"
    match: ['(explicit deny in a|because no) (service|resource) control policy']
    summary: Your organization's policy forbids ${action}.
    cause: A control policy binds everyone in the account, administrators too. Often it allows only some regions, or demands a tag.
    fix: |
      Check the region first. Then ask the organization's administrator, who can list the policies with:
        aws organizations list-policies-for-target --target-id ${aws_account} --filter SERVICE_CONTROL_POLICY

  - id: aws-kms-key
    example: "operation error S3: PutObject, api error KMS.NotFoundException: Invalid keyId alias/state"
    match:
      - 'KMS\.?(NotFound|Disabled|InvalidState|KMSInvalidState|KeyNotAccessible)\w*|Invalid keyId|InvalidKMSKey\.'
      - '(arn:aws[\w-]*:kms:\S+|alias/\S+) (is disabled|is pending deletion|does not exist|is not found)|KMS key \S* ?(does not exist|is not accessible|is disabled|provided is in an incorrect state)'
    summary: The KMS key is missing, switched off or closed to this service.
    cause: A key belongs to one region, and its own policy must admit whoever uses it, such as logs.REGION.amazonaws.com for a log group. A backend's key has to exist before the first apply.
    fix: |
      Correct the key's ID or its policy. To see its state:
        aws kms describe-key --key-id ${kms_key}${aws_flags}

  - id: aws-access-denied
    example: "AccessDenied: User: arn:aws:iam::123456789012:user/ana is not authorized to perform: kms:GenerateDataKey on resource: arn:aws:kms:eu-west-1:123456789012:key/0a1b"
    match: ['not authorized to perform:? kms:(Decrypt|Encrypt|GenerateDataKey|CreateGrant|DescribeKey)|KMS\.?AccessDenied|Access to KMS is not allowed']
    summary: This identity may not use the KMS key ${kms_key}.
    cause: An IAM policy counts only if the key's own policy admits the account. Encrypted state needs kms:Encrypt, kms:Decrypt and kms:GenerateDataKey.
    fix: |
      Ask the key's administrator to allow ${action} to ${principal}. To see the key's policy:
        aws kms get-key-policy --key-id ${kms_key} --policy-name default${aws_flags}

  - id: aws-access-denied
    example: "AccessDeniedException: User: arn:aws:sts::123456789012:assumed-role/deploy/ana is not authorized to perform: ecr:CreateRepository on resource: arn:aws:ecr:eu-west-1:123456789012:repository/web"
    match: ['not authorized to perform:? [\w-]+:\w+ on resource']
    summary: This identity may not perform ${action} on ${resource}.
    cause: &denied-cause No policy of ${principal} allows it, or a policy or a permissions boundary denies it. The error's last words often say which.
    fix: |
      Ask an administrator to allow it. A new policy takes up to a few minutes. To test it:
        aws iam simulate-principal-policy --policy-source-arn ${principal} --action-names ${action} --resource-arns ${resource}${profile_flag}

  - id: aws-access-denied
    example: "AccessDenied: User: arn:aws:iam::123456789012:user/ana is not authorized to perform: ecs:RegisterTaskDefinition"
    match: ['not authorized to perform:? [\w-]+:\w+']
    summary: This identity may not perform ${action}.
    cause: *denied-cause
    fix: |
      Ask an administrator to allow it. A new policy takes up to a few minutes. To test it:
        aws iam simulate-principal-policy --policy-source-arn ${principal} --action-names ${action}${profile_flag}

  - id: aws-not-subscribed
    example: "api error SubscriptionRequiredException: The AWS Access Key Id needs a subscription for the service"
    match: ['SubscriptionRequiredException|\bOptInRequired\b|\bNotSignedUp\b|\bPendingVerification\b|account currently does not support creating load balancers|account is currently blocked']
    summary: This account cannot use the service yet.
    cause: It is new and not verified, has no payment method, or is on a plan or in a region without this service.
    fix: |
      Finish the account's sign-up, or open an account case, which is free:
        https://console.aws.amazon.com/support/home

  - id: aws-secret-deleted
    example: "InvalidRequestException: You can't create this secret because a secret with this name is already scheduled for deletion."
    match: ['secret with this name is (already )?(scheduled|marked) for deletion']
    needs_input: true
    summary: A deleted secret still holds the name ${aws_name}.
    cause: Secrets Manager keeps a deleted secret for 7 to 30 days.
    fix: |
      Choose another name, or bring it back and adopt it:
        aws secretsmanager restore-secret --secret-id ${aws_name}${aws_flags}
        ${terraform} import ${address} ARN

  - id: aws-already-exists
    example: "creating IAM Role (web): operation error IAM: CreateRole, https response error StatusCode: 409, EntityAlreadyExists: Role with name web already exists."
    match: &exists
      - '(?-i:\b[A-Z]\w+AlreadyExists?(Exception|Fault)?\b|\bAlreadyExistsException|\bResourceExistsException)|BucketAlreadyOwnedByYou|Creation of service was not idempotent'
      - '(?-i:\bDuplicate(LoadBalancerName|TargetGroupName|Listener)|\bInvalid\w+\.Duplicate\b|Resource\.AlreadyAssociated|\bPriorityInUse|\bQueueNameExists)'
      - '(?-i:[A-Z]\w+Exception|InvalidChangeBatch).{0,300}already (exists?|in use)|ELBv2 .{0,100}already exists'
    with: ['creating (IAM Role|ECR Repository|CloudWatch Logs Log Group|S3 Bucket|Lambda Function|(AWS )?DynamoDB Table|SSM Parameter|RDS DB Subnet Group) \(\S+\):']
    needs_input: true
    summary: ${aws_name} already exists in this account, but is not in the state.
    cause: &exists-cause Someone made it by hand, another state holds it, or a run was killed before it could record it.
    fix: |
      If it is this project's, adopt it, then run again. Otherwise choose another name. In the root, with your variables:
        ${terraform} import ${address} ${aws_name}

  - id: aws-already-exists
    example: "InvalidParameterException: Creation of service was not idempotent."
    match: *exists
    when: aws
    needs_input: true
    summary: Something of this name already exists in this account, but is not in the state.
    cause: *exists-cause
    fix: |
      If it is this project's, adopt it, then run again. Otherwise choose another name. In the root, with your variables:
        ${terraform} import ${address} ID
      The ID is CLUSTER/SERVICE for an ECS service, and the ARN for a load balancer, target group, policy or secret. Each resource's page has it under Import.

  - id: aws-rate-limit
    example: "operation error ECS: DescribeServices, exceeded maximum number of attempts, 3, api error ThrottlingException: Rate exceeded"
    match:
      - '(?-i:\bThrottling(Exception)?:|\(Throttling(Exception)?\)|RequestLimitExceeded|RequestThrottled|TooManyRequestsException|\bSlowDown\b|ProvisionedThroughputExceeded|PriorRequestNotComplete)'
      - '\bRate exceeded|failed to get rate limit token|retry quota exceeded|\btoomanyrequests\b|StatusCode: 429'
    unless: ['-exec provisioner error|^(Error: )?(Invalid|Unsupported)\b|pull rate limit|docker\.io']
    when: aws
    retry_for: 3m
    summary: AWS is limiting the rate of requests.
    cause: The limit is shared by everyone in the account and region, and refills within seconds.
    fix: Run again. If it keeps coming back, set retry_mode = "adaptive" in the provider block.

  - id: aws-quota
    example: "operation error EC2: CreateVpc, api error VpcLimitExceeded: The maximum number of VPCs has been reached."
    match:
      - '(?-i:\wLimitExceeded|\bLimitExceeded(Exception)?\b|[a-z]QuotaExceeded|\bTooMany(Buckets|LoadBalancers|TargetGroups|Listeners|Rules))'
      - 'reached the limit on the number of (vCPUs|tasks)|maximum number of [\w -]{1,40} has been reached|Cannot exceed quota for|UnreservedConcurrentExecution below'
    when: aws
    summary: A quota of this account is used up.
    cause: Quotas are by region, and a new account's are low. By default a region takes five VPCs and five Elastic IP addresses.
    fix: |
      Remove what you no longer use, or find the quota and ask for more. SERVICE is a code such as vpc, ec2, fargate or lambda.
        aws service-quotas list-service-quotas --service-code SERVICE --query 'Quotas[].[QuotaCode,QuotaName,Value]' --output text${aws_flags}
        aws service-quotas request-service-quota-increase --service-code SERVICE --quota-code CODE --desired-value NUMBER${aws_flags}

  - id: aws-resource-busy
    example: "operation error Lambda: UpdateFunctionCode, ResourceConflictException: The operation cannot be performed at this time. An update is in progress for resource: web"
    match: ['ConcurrentModification(Exception)?\b|ConcurrentUpdateException|UpdateInProgressException|An update is in progress for resource|function is currently in the following state: .?Pending|Unable to Start a service that is still Draining|OPERATION_IN_PROGRESS']
    when: aws
    retry_for: 5m
    summary: The resource is still busy with an earlier change.
    cause: It takes one change at a time.
    fix: Run again when that change has ended.

  - id: aws-certificate-pending
    example: "operation error Elastic Load Balancing v2: CreateListener, UnsupportedCertificate: The certificate must have a fully-qualified domain name, a supported signature, and a supported key size."
    match: ['\bUnsupportedCertificate\b|waiting for ACM Certificate.{0,300}PENDING_VALIDATION']
    summary: The certificate has not been issued.
    cause: ACM issues it only once its validation record can be seen in public DNS, so the domain must be delegated to the zone.
    fix: |
      Create the record that this shows, and let the listener take its ARN from an aws_acm_certificate_validation:
        aws acm describe-certificate --certificate-arn ${certificate} --query Certificate.DomainValidationOptions${aws_flags}

  - id: aws-access-denied
    example: "operation error EC2: CreateVpc, https response error StatusCode: 403, api error UnauthorizedOperation: You are not authorized to perform this operation."
    match: ['AccessDenied|UnauthorizedOperation|AuthorizationError|StatusCode: 403|status code: 403, request id|api error Forbidden|is not authorized to']
    when: aws
    summary: AWS refused this identity's request.
    cause: A policy is missing or denies it, or the credentials are for another account than meant.
    fix: |
      See who you are, and ask an administrator to allow the operation that the error names:
        aws sts get-caller-identity${profile_flag}
      An encoded message holds the details, for:
        aws sts decode-authorization-message --encoded-message MESSAGE${profile_flag}

  - id: aws-bad-reference
    example: "operation error EC2: CreateSubnet, api error InvalidVpcID.NotFound: The vpc ID 'vpc-0a1b' does not exist"
    match: ['(?-i:\bInvalid\w+\.(NotFound|Malformed)\b)|\binvalid (\w+ )?ARN\b|is (an invalid|not a valid( [\w ]{1,30})?) ARN|must be in ARN format|\barn: invalid prefix']
    when: aws
    summary: An ID or ARN names nothing in this account and region.
    cause: It is mistyped, left from another account or region, or a placeholder. Under Terragrunt it may be a mock_outputs value that reached an apply.
    fix: |
      Correct the value that the error names. Check the account too:
        aws sts get-caller-identity${profile_flag}
      Under Terragrunt, apply the unit's dependencies first, and make a new plan.

  - id: aws-unavailable
    example: "operation error ECS: CreateService, https response error StatusCode: 503, api error ServiceUnavailable: Service is unavailable"
    match:
      - '(Status ?Code:?|status:) 50[0234]\b|(?-i:\b(ServiceUnavailable(Exception)?|InternalFailure|InternalError|InternalServerError|ServerException|RequestTimeout)[:)])'
      - 'unexpected (HTTP )?status.{0,400}: 50[0234]\b|(^|: )(502 Bad Gateway|503 Service Unavailable|504 Gateway Time-?out)'
    when: aws
    vague: true
    retry_for: 2m
    summary: The server had a passing fault.
    cause: It answered that it could not serve the request just now. Nothing is wrong with the request.
    fix: |
      Run again. If it lasts, look for an outage:
        https://health.aws.amazon.com/health/status
