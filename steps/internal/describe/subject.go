package describe

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/tfhatch/tfhatch/runner"
	"github.com/tfhatch/tfhatch/steps/internal/states"
	"github.com/tfhatch/tfhatch/steps/internal/tfroot"
)

// Subject is what the run is about, as far as the files and signing in have told.
func Subject(run *tfroot.Run, environment string) runner.Subject {
	s := run.Main
	subject := runner.Subject{Project: s.Provider.Project, Environment: environment}
	if len(s.Identity) > 0 {
		subject.Identity = shortIdentity(s.Identity[0].Value)
	}
	if s.Terms().HasAccounts {
		subject.Project = strings.TrimSpace(s.Provider.Project + " " + s.Provider.Region)
	}
	return subject
}

// EnvironmentLabel falls back on the root, where nothing names an environment.
func EnvironmentLabel(run *tfroot.Run) string {
	if run.NamedEnvironment() == "" && run.HasUnits() && run.Main.Workspace.Text == "default" {
		return rootLabel(run) // as a whole: prod/eu is another environment than prod/us
	}
	return cmp.Or(run.NamedEnvironment(), run.Main.EnvironmentName(), rootLabel(run))
}

// HeldLabel is EnvironmentLabel as far as the state bears it out. A var file's name says nothing of the state.
func HeldLabel(run *tfroot.Run) string {
	label, signs := EnvironmentLabel(run), append(HeldNames(run), rootLabel(run), run.Main.Workspace.Text, run.Main.Backend.Identity)
	if (run.NamedEnvironment() == "" || len(run.Renames()) > 0) && !strings.Contains(strings.Join(signs, " "), label) {
		return rootLabel(run)
	}
	return label
}

func rootLabel(run *tfroot.Run) string {
	if path := run.Shown(run.RootDir()); path != "." {
		return path
	}
	return filepath.Base(run.RootDir())
}

// HeldNames are those of what the chosen root's state holds, the workloads first.
func HeldNames(run *tfroot.Run) []string {
	return states.CompareWith(run.Main, run.Main.Observed.State.State, nil).Held
}

// shortIdentity is an email address as it is, and of an ARN the kind and the name. It is "" for an identity without a name.
func shortIdentity(identity string) string {
	const arnFields = 6
	fields := strings.SplitN(identity, ":", arnFields)
	switch {
	case strings.Contains(identity, " "):
		return ""
	case len(fields) < arnFields:
		return identity
	}
	switch parts := strings.Split(fields[arnFields-1], "/"); {
	case len(parts) == 1:
		return parts[0]
	case parts[0] == "assumed-role":
		return "role/" + parts[1]
	default:
		return parts[0] + "/" + parts[len(parts)-1]
	}
}
