//go:build unix

package docker

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// recording is a Watcher that keeps all that it is told, and masks the word hunter2.
type recording struct {
	lines    []string
	progress []Progress
}

func (r *recording) watcher() Watcher {
	return Watcher{
		Log: func(line string) { r.lines = append(r.lines, line) }, Progress: func(p Progress) { r.progress = append(r.progress, p) },
		Mask: func(text string) string { return strings.ReplaceAll(text, "hunter2", "***") },
	}
}

func (r *recording) wantStates(t *testing.T, want string) {
	t.Helper()
	var got []string
	for _, p := range r.progress {
		got = append(got, p.Item+" "+[]string{"waits", "runs", "done", "failed", "stopped"}[p.State])
	}
	if strings.Join(got, "; ") != want {
		t.Errorf("got  %s\nwant %s", strings.Join(got, "; "), want)
	}
}

func TestFailedBuildWithAHugeLine(t *testing.T) {
	m, source := newMachine(t), newSource(t, nil)
	huge := "#5 0.1 " + strings.Repeat("hunter2", 10<<20/7)
	write(t, m.home, map[string]string{"output": "#1 [internal] load .dockerignore\n#1 DONE 0.0s\n#4 [1/3] COPY a b\n#4 CACHED\n#5 [2/3] RUN make\n" + huge +
		"\n#6 [web 1/1] RUN x\n#6 ...\n#5 [2/3] RUN make\n#5 0.2 DONE\n#5 ERROR: exit code: 2\n#6 CANCELED\nDockerfile:3"})
	m.install("docker", `/bin/cat "$HOME/output"; exit 1`)
	source.Builder, source.Args = "big", []Arg{{"A", "b c"}}
	var seen recording

	_, err := (&Engine{Buildx: true}).Build(t.Context(), scan(t, source), "app", t.TempDir(), seen.watcher())

	failed, _ := errors.AsType[*BuildError](err)
	if failed == nil || failed.Line != 3 || len(failed.Output) > 4<<10 || strings.ContainsAny(failed.Output, "h$") {
		t.Fatalf("got %.5000v", err)
	}
	seen.wantStates(t, "[1/3] COPY a b runs; [1/3] COPY a b done; [2/3] RUN make runs; [web 1/1] RUN x runs; [2/3] RUN make failed; [web 1/1] RUN x stopped")
	want := fmt.Sprintf("$ %s docker buildx build --platform linux/amd64 --load --progress plain --file %s --tag app --builder=big '--build-arg=A=b c' %s",
		noAttestations, filepath.Join(source.Context, "Dockerfile"), source.Context)
	if seen.lines[0] != want || !strings.HasPrefix(seen.lines[1], "# tfhatch also leaves out of the context: **/.tfhatch ") || seen.lines[7] != huge {
		t.Errorf("the log is %.300q", seen.lines)
	}
}

func TestLegacyStages(t *testing.T) {
	var seen recording
	stages := newItems(seen.watcher())
	for _, line := range []string{"Step 1/2 : FROM scratch", " ---> 1f2e", "Step 2/2 : RUN make", "Step aside"} {
		stages.readLegacy(line)
	}
	stages.end(endState(t.Context(), errors.New("exit 2")))
	seen.wantStates(t, "Step 1/2 : FROM scratch runs; Step 1/2 : FROM scratch done; Step 2/2 : RUN make runs; Step 2/2 : RUN make failed")
}

func TestFindBuilder(t *testing.T) {
	node := func(endpoint, rest string) string { return "\nName: node\nEndpoint: " + endpoint + "\n" + rest + "\n" }
	const arm, amd = "Status: running\nPlatforms: linux/arm64*, linux/arm/v7", "Status: running\nPlatforms: linux/amd64/v2"
	for _, c := range []struct{ name, output, want string }{
		{"big", "Driver: remote" + node("tcp://a", amd) + node("tcp://b", arm), "elsewhere true"},
		{"big", "Driver: remote" + node("tcp://a", amd), "elsewhere false"},
		{"big", "Driver: remote" + node("tcp://a", amd) + node("tcp://b", "Status: inactive"), "elsewhere unknown"},
		{"big", "Driver: remote" + node("tcp://a", "Status: inactive"), "unreachable"},
		{"big", "Driver: docker-container" + node("ssh://a", "Status: inactive"), "elsewhere unknown"},
		{"big", "Driver: docker-container" + node("ssh://a", "Error: no route"), "unreachable"},
		{"big", "Driver: kubernetes\nError: no configuration", "unreachable"},
		{"big", "Driver: docker-container" + node("default", arm), "here true"},
		{"default", "Driver: docker" + node("default", arm), "here true"},
		{"far", "Driver: docker" + node("far", arm), "other-engine"},
		{"big", `ERROR: no builder "big" found`, "unknown"},
	} {
		newMachine(t).install("docker", `[ "$3" = --builder=`+c.name+" ] || exit 9; echo '"+c.output+"'; "+fmt.Sprint(!strings.HasPrefix(c.output, "ERROR")))
		builder, err := (&Engine{Buildx: true}).FindBuilder(t.Context(), c.name)
		var got string
		if fault, ok := errors.AsType[*BuilderError](err); ok {
			got = string(fault.Kind)
		} else if can, err := builder.CanRun("linux/arm64"); err != nil {
			got = "elsewhere unknown"
		} else {
			got = map[bool]string{true: "here ", false: "elsewhere "}[builder.OnEngine] + fmt.Sprint(can)
		}
		if got != c.want {
			t.Errorf("got %s, want %s, for:\n%s", got, c.want, c.output)
		}
	}
}

func TestABuildErrorStartsAtTheStepThatFailed(t *testing.T) {
	for before, want := range map[string]string{
		"#1 DONE 0.1s\n#5 ERROR: exit code: 1\n------\n ": "> [2/2] RUN make:\n0.2 no rule\n------\nERROR: failed to solve",
		"Step 1/2 : FROM scratch\n --->\n":                "Step 2/2 : RUN make\nno rule",
		"":                                                "ERROR: dockerfile parse error on line 4",
	} {
		if got := (&BuildError{Output: before + want}).FromFailedStep(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
