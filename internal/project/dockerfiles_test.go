package project

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
)

// emptyFiles makes an archive of the files named in a list with spaces between.
func emptyFiles(names string) string {
	return "-- " + strings.Join(strings.Fields(names), " --\n-- ") + " --\n"
}

func TestFindDockerfiles(t *testing.T) {
	tests := []struct{ name, files, from, want string }{
		{name: "spellings", files: "Containerfile Dockerfile-job Dockerfile.api web.dockerfile", want: "Containerfile Dockerfile-job Dockerfile.api web.dockerfile"},
		{name: "look-alikes", files: "Dockerfile.dockerignore Dockerfile.md dockerfile.go dockerfile_test.go lint-dockerfile .devcontainer/Dockerfile"},
		{name: "not those for development", files: "Dockerfile Dockerfile.dev Dockerfile-test e2e/Dockerfile", want: "Dockerfile"},
		{name: "unless they are all there is", files: "Dockerfile.dev", want: "Dockerfile.dev"},
		{name: "a service with such a word in its name", files: "api/Dockerfile dev-portal/Dockerfile", want: "api/Dockerfile dev-portal/Dockerfile"},
		{name: "above the folder", files: "Dockerfile infra/main.tf", from: "infra", want: "Dockerfile"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			dir := write(t, emptyFiles(test.files))
			found := each(FindDockerfiles(filepath.Join(dir, test.from)), func(path string) string { return relative(dir, path) })
			expect(t, "Dockerfiles", strings.Join(found, " "), test.want)
		})
	}
}

func TestMatchDockerfile(t *testing.T) {
	tests := []struct {
		name, image, user, candidates string
		onlyImage                     bool
		want                          string
	}{
		{name: "one of each", image: "api", candidates: "x/Dockerfile", onlyImage: true, want: "x/Dockerfile"},
		{name: "one for several images", image: "api", candidates: "x/Dockerfile"},
		{name: "by folder", image: "web_app", candidates: "api/Dockerfile Web-App/Dockerfile", want: "Web-App/Dockerfile"},
		{name: "by extension", image: "api", candidates: "Dockerfile Dockerfile.api", want: "Dockerfile.api"},
		{name: "by suffix", image: "api", candidates: "Dockerfile Dockerfile_api", want: "Dockerfile_api"},
		{name: "by workload", image: "app", user: "job", candidates: "api/Dockerfile job/Dockerfile", want: "job/Dockerfile"},
		{name: "two fit", image: "api", candidates: "v1/api/Dockerfile v2/api/Dockerfile", onlyImage: true},
		{name: "part of a name is not enough", image: "admin-api", candidates: "api/Dockerfile office/Dockerfile"},
	}
	for _, test := range tests {
		image := Image{Ref: "us-docker.pkg.dev/shop/apps/" + test.image + ":v1", Users: []string{test.user}}
		expect(t, test.name, MatchDockerfile(image, strings.Fields(test.candidates), test.onlyImage), test.want)
	}
}

func TestContextFor(t *testing.T) {
	tests := []struct{ name, lines, files, want string }{
		{"its own folder first", "COPY main.go .", "main.go apps/api/main.go", "apps/api"},
		{"the top", "COPY go.mod apps/api/main.go ./", "go.mod apps/api/main.go", "."},
		{"between, in JSON form", `ADD ["my file", "lib", "/"]`, "apps/lib/a", "apps"},
		{"a pattern", "copy package*.json ./", "package.json", "."},
		{"a file that is yet to be generated", "COPY go.mod dist ./", "go.mod", "."},
		{"everything", "COPY . .", "main.go apps/api/main.go", "apps/api"},
		{"everything, with nothing beside the Dockerfile", "COPY . .", "apps/main.go apps/api/Dockerfile.dockerignore", "apps"},
		{"not from the context", "COPY --from=build /bin /bin\nADD https://example.com/bin /\nCOPY <<bin /\nbin", "bin/a", "apps/api"},
		{"nowhere", "COPY dist /", "main.go", "apps/api"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			dir := write(t, emptyFiles(test.files)+"-- apps/api/Dockerfile --\nFROM scratch\r\n"+test.lines)
			got, err := ContextFor(filepath.Join(dir, "apps/api/Dockerfile"), filepath.Join(dir, "apps"))
			expect(t, "error", err, nil)
			expect(t, "context", relative(dir, got), test.want)
		})
	}
}

func TestBrokenDockerfile(t *testing.T) {
	dir := write(t, "-- Dockerfile --\nFROM scratch\nCOPY <<never-closed /")
	dockerfile := filepath.Join(dir, "Dockerfile")
	_, err := ContextFor(dockerfile, dir)
	fault, ok := errors.AsType[*Error](err)
	if !ok {
		t.Fatalf("got %v, want an *Error", err)
	}
	expect(t, "place", fault.Place, Place{dockerfile, 2})
}
