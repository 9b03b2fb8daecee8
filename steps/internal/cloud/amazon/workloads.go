package amazon

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tfhatch/tfhatch/internal/aws"
	"github.com/tfhatch/tfhatch/internal/project"
	"github.com/tfhatch/tfhatch/steps/internal/cloud"
	"github.com/tfhatch/tfhatch/steps/internal/prose"
)

func (a *account) name(w project.Workload) aws.Name {
	return aws.Name{Kind: aws.Kind(w.Kind), Region: cmp.Or(w.Location, a.region), Cluster: w.Cluster, Name: w.Name}
}

func (a *account) look(ctx context.Context, w project.Workload) (aws.Status, error) {
	return a.statuses.Get(&a.Cache, a.name(w), func(status aws.Status) bool { return status.Settled || !status.Exists },
		func() (aws.Status, error) { return a.provider.Status(ctx, a.name(w)) })
}

func (a *account) Prefetch(ctx context.Context, w project.Workload) { _, _ = a.Status(ctx, w) }

func (a *account) Status(ctx context.Context, w project.Workload) (cloud.Status, error) {
	if a.Home().Excludes(w.Project) {
		return cloud.Status{Settled: true, Ready: true, Served: true}, nil // so that it is protected, and left alone
	}
	status, err := a.look(ctx, w)
	if err == nil && !status.Exists {
		return cloud.Status{Settled: true, Problem: cmp.Or(status.Problem, "The "+string(w.Kind)+" "+w.Name+" does not exist.")}, nil
	}
	return cloud.Status{
		Settled: status.Settled, Ready: status.Ready, Served: status.Served, Problem: status.Problem, URL: status.URL,
		Digests: status.Digests, Internal: status.Internal, Idle: status.Idle, Public: status.Public, Events: status.Events,
	}, err
}

func (a *account) Images(ctx context.Context, w project.Workload) ([]string, error) {
	if a.Home().Excludes(w.Project) {
		return nil, errors.New(w.Name + " lies in account " + w.Project + ", which only its own provider can see")
	}
	status, err := a.look(ctx, w)
	if status.Exists && len(status.Images) == 0 {
		return []string{""}, err // it is there all the same
	}
	return slices.Clone(status.Images), err
}

func (a *account) Redeploy(ctx context.Context, w project.Workload) error {
	return a.provider.Redeploy(ctx, a.name(w))
}

func (a *account) LastLog(ctx context.Context, w project.Workload, lines int) ([]string, error) {
	return a.provider.LastLog(ctx, a.name(w), lines)
}

func (a *account) Access(_ context.Context, w project.Workload, status cloud.Status) (*bool, string) {
	name := a.name(w)
	switch {
	case w.Kind == project.Function && (status.Public == nil || !*status.Public):
		return status.Public, "Call it with:\n" + prose.Command("aws", "lambda", "invoke", "--function-name", name.Name, "--region", name.Region, "answer.json")
	case status.Internal:
		return new(false), "It can be reached only from within its VPC."
	case w.Kind == project.ECSService && status.URL == "":
		return nil, "See its tasks with:\n" + prose.Command("aws", "ecs", "list-tasks", "--cluster", name.Cluster, "--service-name", name.Name, "--region", name.Region)
	}
	return status.Public, ""
}

func (a *account) Services(ctx context.Context, region, cluster string) ([]string, error) {
	return a.provider.Services(ctx, region, cluster)
}

func (a *account) HasService(ctx context.Context, w project.Workload) (bool, error) {
	return a.provider.HasService(ctx, a.name(w))
}

func (a *account) ServiceRestsOn(ctx context.Context, w project.Workload) ([]string, error) {
	return a.provider.ServiceRestsOn(ctx, a.name(w))
}

func (a *account) DeleteService(ctx context.Context, w project.Workload) error {
	return a.provider.DeleteService(ctx, a.name(w))
}
