package builds

import "strings"

var (
	// environments maps each spelling to the environment that it means.
	environments = map[string]string{
		"prod": "prod", "prd": "prod", "production": "prod", "cloudrun": "prod", "gcp": "prod",
		"staging": "staging", "stg": "staging", "stage": "staging", "preprod": "preprod", "qa": "qa", "uat": "uat",
		"dev": "dev", "develop": "dev", "development": "dev",
	}

	// roles maps the common synonyms to the kind of program that they mean.
	roles = map[string]string{
		"api": "api", "backend": "api", "server": "api", "back": "api", "be": "api",
		"ui": "ui", "web": "ui", "frontend": "ui", "front": "ui", "fe": "ui", "client": "ui", "webapp": "ui", "www": "ui", "website": "ui", "spa": "ui",
		"worker": "worker", "consumer": "worker",
		"batch": "batch", "cron": "batch", "cronjob": "batch",
		"migrate": "migrate", "migration": "migrate", "migrations": "migrate", "migrator": "migrate",
		"proxy": "proxy", "nginx": "proxy", "envoy": "proxy",
	}

	// fillerWords stand in many names and tell none from another.
	fillerWords = strings.Fields(`image images img name url uri ref tag digest version latest docker dockerfile container containers
		service services svc cloud run cloudbuild google this main default module var local
		build push deploy publish and to the ci cd yml yaml sh`)
	// platformWords go with any environment, where they label a build.
	platformWords = strings.Fields("gcp cloudrun")
	// vagueWords name a program only when they are the whole of its image's name.
	vagueWords = strings.Fields("app application")

	testWords        = strings.Fields("test tests testing e2e playwright cypress lint debug devcontainer")
	developmentWords = append(strings.Fields("dev devel development local"), testWords...)
	shippingWords    = strings.Fields("deploy push publish release cd")

	developmentFolders = append(strings.Fields("testdata fixtures __tests__ example examples samples third_party"), developmentWords...)
	// packagingFolders hold the means to build a program, and not the program.
	packagingFolders = strings.Fields("docker .docker dockerfiles container containers build ci .ci deploy .deploy deployment deployments infra infrastructure ops packaging")
	// groupingFolders hold programs without naming one.
	groupingFolders       = strings.Fields("apps services packages cmd src projects components images")
	infrastructureFolders = strings.Fields("infra infrastructure terraform tf tofu opentofu terragrunt iac deploy deployment deployments ops devops")

	// toolImages are bases of the tools and stand-ins that developers run beside a program.
	toolImages = strings.Fields("terraform opentofu terragrunt devcontainers postgres postgis mysql mariadb mongo redis localstack playwright cypress")

	// unfinishedStages are never what is deployed.
	unfinishedStages = append(strings.Fields("base build builder deps dependencies ci"), developmentWords...)
	finalStages      = strings.Fields("prod prd production release runtime runner final deploy")
)
