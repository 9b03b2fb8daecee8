package project

import "cmp"

// Host names the service that runs a workload of this kind.
func (k Kind) Host() string {
	return cmp.Or(map[Kind]string{ECSService: "ECS", Function: "Lambda", AppRunner: "App Runner"}[k], "Cloud Run")
}

// FetchesImage holds for a workload that takes its image when it is deployed, and has to be deployed again for a new one.
func (k Kind) FetchesImage() bool { return k != Job && k != WorkerPool }

// NamesDigest is false where the cloud never says which digest a workload runs.
func (k Kind) NamesDigest() bool { return k != AppRunner }

// Is reports whether both are the same object in the cloud, whatever their addresses.
func (w Workload) Is(other Workload) bool {
	return w.Kind == other.Kind && w.Project == other.Project && w.Location == other.Location && w.Name == other.Name && w.Cluster == other.Cluster
}

// IsService takes a cluster that is not known to be any.
func (w Workload) IsService(name ServiceName) bool {
	return w.Kind == ECSService && w.Name != "" && w.Name == name.Name && (w.Cluster == "" || name.Cluster == "" || w.Cluster == name.Cluster)
}

// Console is the page that shows why a workload does not run.
func (w Workload) Console() string {
	const console = "https://console.aws.amazon.com/"
	switch w.Kind {
	case ECSService:
		return console + "ecs/v2/clusters/" + w.Cluster + "/services/" + w.Name + "?region=" + w.Location
	case Function:
		return console + "lambda/home?region=" + w.Location + "#/functions/" + w.Name
	case AppRunner:
		return console + "apprunner/home?region=" + w.Location
	}
	return "https://console.cloud.google.com/run?project=" + w.Project
}

// Hosts names the services that run workloads, in every cloud.
const Hosts = "Cloud Run, ECS, Lambda or App Runner"

// RunsTasks holds for a service in a cluster, which may run another task definition than the state has.
func (k Kind) RunsTasks() bool { return k == ECSService }

// HasLog holds where tfhatch can read what a container has logged.
func (k Kind) HasLog() bool { return k == Service || k == ECSService }

// IsNamed holds for a workload that can be looked for in the cloud.
func (w Workload) IsNamed() bool {
	return w.Kind != "" && w.Name != "" && w.Location != "" && (!w.Kind.RunsTasks() || w.Cluster != "")
}

// Workload is the service in a region, which is the provider's if it is "".
func (n ServiceName) Workload(region string) Workload {
	return Workload{Kind: ECSService, Location: region, Cluster: n.Cluster, Name: n.Name}
}

// RedeployCommand has a workload fetch its images again. It is nil where no command does that.
func (w Workload) RedeployCommand() []string {
	if w.Kind != ECSService {
		return nil
	}
	return []string{"aws", "ecs", "update-service", "--cluster", w.Cluster, "--service", w.Name, "--force-new-deployment", "--region", w.Location}
}

// DeleteCommand takes a service out of its cluster.
func (w Workload) DeleteCommand() []string {
	return []string{"aws", "ecs", "delete-service", "--force", "--cluster", w.Cluster, "--service", w.Name, "--region", w.Location}
}
