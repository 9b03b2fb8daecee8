package discover

import (
	"strings"
	"testing"
)

func TestAnEnvironmentIsNamedByWhatSetsItsPathApart(t *testing.T) {
	for paths, want := range map[string]string{
		"infra/kensho":                               "",
		"infra/kensho infra/kensho":                  "",
		"infra/kensho infra/honban":                  "kensho",
		"kensho/app honban/app":                      "kensho",
		"envs/a/prod envs/b/prod":                    "a",
		"envs/a/prod envs/b/prod envs/a/dev":         "a/prod",
		"envs/production envs/kensho":                "prod",
		"envs/production envs/prod":                  "production",
		"test/kensho test/honban":                    "kensho",
		"infra infra/honban":                         "infra",
		"infra/honban infra":                         "infra/honban",
		"infra/app-staging infra/app-staging-mirror": "app-staging",
	} {
		var all [][]string
		for path := range strings.FieldsSeq(paths) {
			all = append(all, strings.Split(path, "/"))
		}
		if got := strings.Join(namesAmong(all[0], all[1:]), "/"); got != want {
			t.Errorf("%s: got %q, want %q", paths, got, want)
		}
	}
}

func TestRivalsAreToldByStructure(t *testing.T) {
	runs := func(path, image string, workloads ...string) Shape {
		parts := strings.Split(path, "/")
		return Shape{path: parts, usualName: environmentIn(wordsOf(parts...)), deploys: true, workloads: workloads, images: strings.Fields(image)}
	}
	holds := func(path string, resources ...string) Shape {
		parts := strings.Split(path, "/")
		return Shape{path: parts, usualName: environmentIn(wordsOf(parts...)), resources: resources}
	}
	kensho, honban := runs("kensho/app", "api", "run.api"), runs("honban/app", "api", "run.api", "job.nightly")
	all := []Shape{kensho, honban, holds("kensho/net", "vpc"), holds("honban/net", "vpc")}
	for name, c := range map[string]struct {
		a, b Shape
		want bool
	}{
		"copies, of which one has more":        {kensho, honban, true},
		"copies under one usual name":          {runs("a/prod", "api", "run.api"), runs("b/prod", "api", "run.api"), true},
		"the other's network":                  {kensho, holds("honban/net", "vpc"), true},
		"the other's follower":                 {kensho, holds("honban-dns", "record"), true},
		"the other's second service":           {kensho, runs("honban/auth", "auth", "run.auth"), true},
		"networks that are copies":             {all[2], all[3], true},
		"its own network":                      {kensho, holds("kensho/net", "vpc"), false},
		"its own second service":               {kensho, runs("kensho/auth", "auth", "run.auth"), false},
		"what both share":                      {kensho, holds("shared", "repository"), false},
		"parts that have one resource in both": {holds("net", "apis", "vpc"), holds("db", "apis", "sql"), false},
		"two services from one module":         {runs("prod/api", "", "module.run"), runs("prod/web", "", "module.run"), false},
		"one image under a usual name":         {runs("test/kensho", "app", "module.run"), runs("test/honban", "app", "module.run"), true},
		"usual names alone":                    {runs("dev", "a", "run.a"), holds("prod-db", "sql"), true},
	} {
		if areRivals(c.a, c.b, all) != c.want || areRivals(c.b, c.a, all) != c.want {
			t.Errorf("%s: should be rivals: %v", name, c.want)
		}
	}
}

func TestRootsThatRunOneProgramShareNoBuild(t *testing.T) {
	runs := func(path, address string) Shape {
		kind, _, _ := strings.Cut(address, ".")
		return Shape{path: strings.Split(path, "/"), deploys: true, workloads: []string{address}, kinds: []string{kind}}
	}
	for name, c := range map[string]struct {
		all          []Shape
		linked, want bool
	}{
		"other addresses":             {[]Shape{runs("kensho", "run.a"), runs("honban", "run.b")}, false, true},
		"copies under a usual name":   {[]Shape{runs("test/kensho", "run.a"), runs("test/honban", "run.a")}, true, true},
		"copies in each usual folder": {[]Shape{runs("prod/a", "run.a"), runs("prod/b", "run.a"), runs("dev/a", "run.a")}, false, true},
		"a job beside its service":    {[]Shape{runs("api", "run.a"), runs("nightly", "job.b")}, false, false},
		"a worker that reads a state": {[]Shape{runs("api", "run.a"), runs("worker", "run.b")}, true, false},
	} {
		if got := mayNotShareBuilds(c.all[0], c.all[1], c.all, c.linked); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
