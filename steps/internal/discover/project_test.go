package discover

import (
	"testing"

	"github.com/tfhatch/tfhatch/internal/project"
)

func TestCloudFor(t *testing.T) {
	for _, test := range []struct {
		own, run project.Cloud
		follows  bool
		want     project.Cloud
	}{
		{project.AWS, project.Google, true, project.AWS},
		{project.Other, project.Google, false, project.Other},
		{project.Other, project.AWS, true, project.AWS},
		{project.Other, project.Other, true, project.Other},
		{"", project.AWS, false, project.AWS},
		{"", project.Other, true, project.Google},
	} {
		if got := project.CloudFor(test.own, test.run, test.follows); got != test.want {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}

func TestWithLeavesTheOriginalAsItWas(t *testing.T) {
	p := &Project{Input: &Input{}}
	network := &Root{Project: p, Dir: "network"}
	app := &Root{Project: p, Dir: "app", After: []*Root{network}, Upstream: []*Root{network}}
	service := &EcspressoService{Home: app, Filled: map[string]string{"TAG": "old"}, secrets: make([]string, 0, 1)}
	p.MainRoot, p.Roots, p.ExternalSteps = app, []*Root{network, app}, []*ExternalStep{{ID: "old", Service: service}, {ID: "command"}}

	changed := p.With(func(p *Project) {
		p.EnvironmentDir, p.MainRoot.SavedTo, p.Roots[0].Provider.Project, p.ExternalSteps[0].ID = "new", "new", "new", "new"
		d := p.Services()[0]
		d.IsRendered, d.Filled["TAG"], d.secrets = true, "new", append(d.secrets, "new")
	})

	if p.EnvironmentDir+app.SavedTo+network.Provider.Project != "" || p.ExternalSteps[0].ID != "old" {
		t.Errorf("the project has changed: %+v", p)
	}
	if service.IsRendered || service.Filled["TAG"] != "old" || service.secrets[:1][0] != "" {
		t.Errorf("its service has changed: %+v", service)
	}
	if p.MainRoot != app || app.Project != p || app.After[0] != network || app.Upstream[0] != network || service.Home != app {
		t.Error("it points into the copy")
	}
	main, d := changed.MainRoot, changed.Services()[0]
	if main.SavedTo != "new" || main.After[0].Provider.Project != "new" || !d.IsRendered {
		t.Error("the copy lacks the change")
	}
	if main != changed.Roots[1] || main.Project != changed || main.Upstream[0] != changed.Roots[0] || d.Home != main || d.ByRoot != nil {
		t.Error("the copy's roots and services do not point at each other")
	}
}
