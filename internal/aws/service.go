package aws

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

// describeService returns nil for a service that is missing or deleted, or whose cluster is.
func (a *Account) describeService(ctx context.Context, name Name) (*types.Service, error) {
	answer, err := a.ecs(name.Region).DescribeServices(ctx, &ecs.DescribeServicesInput{Cluster: optional(name.Cluster), Services: []string{name.Name}})
	if err != nil {
		return nil, unless(err, "ClusterNotFoundException")
	}
	for _, failure := range answer.Failures {
		if reason := aws.ToString(failure.Reason); reason != "MISSING" {
			return nil, fmt.Errorf("ECS cannot describe the service %s: %s", name.Name, joined(": ", reason, aws.ToString(failure.Detail)))
		}
	}
	for _, service := range answer.Services {
		if aws.ToString(service.Status) != "INACTIVE" {
			return &service, nil
		}
	}
	return nil, nil
}

func (a *Account) serviceStatus(ctx context.Context, name Name) (Status, error) {
	service, err := a.describeService(ctx, name)
	if service == nil {
		return Status{}, err
	}
	if aws.ToString(service.Status) == "DRAINING" {
		return Status{Problem: "the service is DRAINING: it has been deleted, and its name is not free until its tasks have stopped"}, nil
	}
	r := latestRollout(service)
	var running, failed []types.Task
	if r.id != "" && r.desired > 0 {
		// Without the right to read tasks, the service's counts and events still tell.
		if failed, err = a.failedTasks(ctx, name, r); err != nil && !IsDenied(err) {
			return Status{}, err
		}
		if r.running > 0 && (r.complete() || len(failed) > 0) {
			if running, err = a.runningTasks(ctx, name, r); err != nil && !IsDenied(err) {
				return Status{}, err
			}
		}
	}
	status := r.judge(running, failed, a.Now())
	definition, err := a.taskDefinition(ctx, name.Region, cmp.Or(r.taskDefinition, aws.ToString(service.TaskDefinition)))
	if err != nil {
		return Status{}, err
	}
	for _, container := range definition.ContainerDefinitions {
		status.Images = append(status.Images, aws.ToString(container.Image))
		status.Digests = append(status.Digests, runningDigest(running, aws.ToString(container.Name)))
	}
	if cmp.Or(status.Digests...) == "" {
		status.Digests = nil
	}
	if status.Settled {
		status.URL, status.Internal = a.balancerURL(ctx, name.Region, slices.Concat(r.balancers, service.LoadBalancers))
	}
	return status, nil
}

// taskDefinition asks once for each revision, since none ever changes.
func (a *Account) taskDefinition(ctx context.Context, region, arn string) (types.TaskDefinition, error) {
	a.mu.Lock()
	definition := a.definitions[arn]
	a.mu.Unlock()
	if definition != nil || arn == "" {
		return orZero(definition), nil
	}
	answer, err := a.ecs(region).DescribeTaskDefinition(ctx, &ecs.DescribeTaskDefinitionInput{TaskDefinition: &arn})
	if err != nil {
		return types.TaskDefinition{}, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.definitions[arn] = answer.TaskDefinition
	return orZero(answer.TaskDefinition), nil
}

func (a *Account) redeployService(ctx context.Context, name Name) error {
	_, err := a.ecs(name.Region).UpdateService(ctx, &ecs.UpdateServiceInput{Cluster: optional(name.Cluster), Service: &name.Name, ForceNewDeployment: true})
	return err
}
