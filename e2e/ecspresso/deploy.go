package main

import (
	"context"
	"fmt"
	"log"
	"path"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/ecs"
	"github.com/aws/aws-sdk-go-v2/service/ecs/types"
)

type deployment struct {
	*project
	ecs *ecs.Client
}

func (p *project) deploy(ctx context.Context, o *options) error {
	ctx, cancel := context.WithTimeout(ctx, p.Timeout)
	defer cancel()
	settings, err := awsconfig.LoadDefaultConfig(ctx, awsconfig.WithRegion(p.Region))
	if err != nil {
		return fmt.Errorf("failed to load aws config: %w", err)
	}
	d := deployment{p, ecs.NewFromConfig(settings)}

	d.say("Starting deploy ")
	which := &ecs.DescribeServicesInput{Cluster: &p.Cluster, Services: []string{p.Service}, Include: []types.ServiceField{types.ServiceFieldTags}}
	described, err := d.ecs.DescribeServices(ctx, which)
	switch {
	case err != nil:
		return fmt.Errorf("failed to describe service: %w", err)
	case len(described.Services) == 0 || aws.ToString(described.Services[0].Status) == "INACTIVE":
		err = d.create(ctx)
	default:
		if err = d.update(ctx, described.Services[0]); err == nil && o.noWait {
			d.say("Service is deployed.")
		}
	}
	if err != nil || o.noWait {
		return err
	}

	d.say("Waiting for service stable...(it will take a few minutes)")
	waiter := ecs.NewServicesStableWaiter(d.ecs, func(o *ecs.ServicesStableWaiterOptions) { o.MinDelay = time.Second })
	if err := waiter.Wait(ctx, which, p.Timeout); err != nil {
		return fmt.Errorf("failed to wait for service stable: %w", err)
	}
	d.say("Service is stable now. Completed!")
	return nil
}

func (d deployment) say(message string) { log.Printf("%s/%s %s", d.Service, d.Cluster, message) }

func (d deployment) create(ctx context.Context) error {
	d.say("Service " + d.Service + " not found. Creating a new service ")
	d.say("Starting create service ")
	var service ecs.CreateServiceInput
	if err := d.serviceDefinition(&service); err != nil {
		return err
	}
	revision, err := d.register(ctx)
	if err != nil {
		return err
	}
	service.Cluster, service.ServiceName, service.TaskDefinition = &d.Cluster, &d.Service, revision
	if service.DesiredCount == nil && service.SchedulingStrategy == types.SchedulingStrategyReplica {
		service.DesiredCount = aws.Int32(0)
	}
	if _, err := d.ecs.CreateService(ctx, &service); err != nil {
		return fmt.Errorf("failed to create service: %w", err)
	}
	d.say("Service is created")
	return nil
}

// update sends the service's attributes every time, where ecspresso sends them only if they differ.
func (d deployment) update(ctx context.Context, running types.Service) error {
	fmt.Printf("Service: %s\nCluster: %s\nTaskDefinition: %s\nEvents:\n", d.Service, d.Cluster, path.Base(aws.ToString(running.TaskDefinition)))
	revision, err := d.register(ctx)
	if err != nil {
		return err
	}
	attributes := ecs.UpdateServiceInput{DesiredCount: &running.DesiredCount}
	if d.ServiceDefinition != "" {
		attributes.DesiredCount = nil
		if err := d.serviceDefinition(&attributes); err != nil {
			return err
		}
		attributes.Cluster, attributes.Service, attributes.TaskDefinition = &d.Cluster, &d.Service, revision
		d.say("Updating service attributes...")
		if _, err := d.ecs.UpdateService(ctx, &attributes); err != nil {
			return fmt.Errorf("failed to update service attributes: %w", err)
		}
	}
	d.say("Updating service tasks...")
	tasks := ecs.UpdateServiceInput{Cluster: &d.Cluster, Service: &d.Service, TaskDefinition: revision, DesiredCount: attributes.DesiredCount}
	if _, err := d.ecs.UpdateService(ctx, &tasks); err != nil {
		return fmt.Errorf("failed to update service tasks: %w", err)
	}
	return nil
}

// register returns the ARN of the new revision.
func (d deployment) register(ctx context.Context) (*string, error) {
	var task ecs.RegisterTaskDefinitionInput
	if err := d.taskDefinition(&task); err != nil {
		return nil, err
	}
	d.say("Registering a new task definition...")
	registered, err := d.ecs.RegisterTaskDefinition(ctx, &task)
	if err != nil {
		return nil, fmt.Errorf("failed to register task definition: %w", err)
	}
	revision := registered.TaskDefinition.TaskDefinitionArn
	d.say("Task definition is registered " + path.Base(aws.ToString(revision)))
	return revision, nil
}
