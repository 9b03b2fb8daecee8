package steps

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/tfhatch/tfhatch/internal/docker"
)

func TestCrossBuildingOnArm(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the builder's stand-in is a shell script")
	}
	const service = `
provider "google" { project = "acme" }
resource "google_cloud_run_v2_service" "web" {
  template {
    containers { image = "us-docker.pkg.dev/acme/apps/web" }
  }
}`
	for name, c := range map[string]struct {
		builder, dockerfile string
		want                Verdict
	}{
		"with emulation":      {"Platforms: linux/arm64, linux/amd64", "FROM alpine\nRUN true", ""},
		"without":             {"Platforms: linux/arm64", "FROM alpine\nRUN true", Problem},
		"with nothing to run": {"Platforms: linux/arm64", "FROM alpine\nCOPY . .", Warning},
		"unknown":             {"", "FROM alpine\nRUN true", Warning},
	} {
		t.Run(name, func(t *testing.T) {
			dir, bin := t.TempDir(), t.TempDir()
			t.Setenv("PATH", bin)
			err := errors.Join(
				os.WriteFile(filepath.Join(bin, "docker"), []byte("#!/bin/sh\necho '"+c.builder+"'\n"), 0o700),
				os.WriteFile(filepath.Join(dir, "main.tf"), []byte(service), 0o600),
				os.WriteFile(filepath.Join(dir, "Dockerfile"), []byte(c.dockerfile), 0o600))
			i := inspector{up: newUp(Options{Dir: dir})}
			i.offline = true
			if err = errors.Join(err, i.inspect()); err != nil {
				t.Fatal(err)
			}
			i.engine = &docker.Engine{Arch: "arm64", Buildx: true}
			all := &findings{}

			i.checkCrossBuilding(t.Context(), reporter{explain: asItIs, all: all, check: dockerCheck})

			if got := append(all.sorted(), Finding{})[0]; got.Status != c.want || got.stops != (c.want == Problem) {
				t.Errorf("got %+v", got)
			}
		})
	}
}
