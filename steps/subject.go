package steps

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/tfhatch/tfhatch/runner"
)

// subject is what the run is about, as far as the files and signing in have told.
func subject(u *up) runner.Subject {
	s := u.main
	subject := runner.Subject{Project: s.provider.Project, Environment: environmentLabel(u)}
	if len(s.identity) > 0 {
		subject.Identity = shortIdentity(s.identity[0].Value)
	}
	if s.terms().HasAccounts {
		subject.Project = strings.TrimSpace(s.provider.Project + " " + s.provider.Region)
	}
	return subject
}

// environmentLabel falls back on the root, where nothing names an environment.
func environmentLabel(u *up) string {
	path := u.Shown(u.rootDir())
	if path == "." {
		path = filepath.Base(u.rootDir())
	}
	label := cmp.Or(u.namedEnvironment(), u.main.environmentName(), path)
	if u.namedEnvironment() == "" && u.hasUnits() && u.main.workspace.Text == "default" {
		return path // as a whole: prod/eu is another environment than prod/us
	}
	// A var file's name says nothing of the state, so a teardown goes by it only where the state bears it out.
	if u.takesDown && (u.namedEnvironment() == "" || len(u.opts.Renames) > 0) &&
		!strings.Contains(strings.Join(append(heldNames(u), path, u.main.workspace.Text, u.main.backend.Identity), " "), label) {
		return path
	}
	return label
}

// heldNames are those of what the chosen root's state holds, the workloads first.
func heldNames(u *up) []string {
	return compareWith(u.main, u.main.seen.state.State, nil).Held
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
