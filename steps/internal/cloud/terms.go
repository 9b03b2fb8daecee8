package cloud

import "github.com/tfhatch/tfhatch/runner"

// Terms are a cloud's words and habits.
type Terms struct {
	Name         string // of the cloud
	ProviderName string // of its Terraform provider, in a sentence
	Home         string // what it calls the place that holds resources: "project" or "account"
	Backend      string // the type of backend whose bucket tfhatch sees to
	Reference    string // the form of an image's
	// Workload and Where are for counting: 2 Workloads Where. AnyWorkload names all its kinds.
	Workload, Where, AnyWorkload string
	// Registry, Secrets and Tables name its services for images, secrets and lock tables.
	Registry, Secrets, Tables string
	SettingHelp               string // for the project or the region that a provider block lacks
	Redeploy                  string // the question before a workload is deployed again

	// Of these failures, only what does not depend on the case is set.
	NoRepository, ShownLate runner.Failure
	// These are the IDs of others.
	AlreadyExists, WrongHome string
	// These are the permissions for a teardown's looks.
	MayEmptyRepository, MayListServices, MayReadBucketKey string

	// HasAccounts is set where the credentials choose the home, the region is a part of where
	// a root acts, and the provider takes what it cannot see from there for deleted.
	HasAccounts      bool
	HasClusters      bool // for ecspresso to deploy to
	OnePlatform      bool // every workload runs on linux/amd64
	StartsAfterApply bool // an apply ends before the containers start, and new ones fetch the image again
}
