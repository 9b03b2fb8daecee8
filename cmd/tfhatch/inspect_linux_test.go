package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

const serviceModule = `
variable "name" { type = string }
variable "image" { type = string }
variable "settings" {
  type = object({ cpu = optional(string, "1"), env = optional(map(string), {}), public = optional(bool, false) })
}
resource "google_cloud_run_v2_service" "this" {
  name     = var.name
  location = "europe-west1"
  template {
    containers {
      image = var.image
      resources { limits = { cpu = var.settings.cpu, memory = "512Mi" } }
      dynamic "env" {
        for_each = var.settings.env
        content {
          name  = env.key
          value = env.value
        }
      }
    }
  }
}
resource "google_cloud_run_v2_service_iam_member" "public" {
  count  = var.settings.public ? 1 : 0
  name   = google_cloud_run_v2_service.this.name
  role   = "roles/run.invoker"
  member = "allUsers"
}
output "url" { value = google_cloud_run_v2_service.this.uri }
`

const serviceCall = `
module "service_%[1]d" {
  source = "./modules/service"
  name   = "${local.prefix}-service-%[1]d"
  image  = "${google_artifact_registry_repository.apps.registry_uri}/service-%[1]d:${var.tag}"
  settings = {
    public = true
    env    = merge(local.labels, { REGION = lookup(local.regions, var.stage, "europe-west1"), NUMBER = "%[1]d" })
  }
}
`

const topicAndBucket = `
# Holds what job %[1]d uploads.
resource "google_storage_bucket" "uploads_%[1]d" {
  name                        = "${local.prefix}-uploads-%[1]d"
  location                    = upper(local.regions[var.stage])
  uniform_bucket_level_access = true
  labels                      = merge(local.labels, { job = "job-%[1]d" })

  versioning {
    enabled = var.stage == "prod"
  }
  lifecycle_rule {
    condition {
      age            = 30
      matches_prefix = ["tmp/", "cache/"]
    }
    action {
      type = "Delete"
    }
  }
}

resource "google_pubsub_subscription" "uploads_%[1]d" {
  name                 = format("%%s-uploads-%%d", local.prefix, %[1]d)
  topic                = "projects/shop/topics/${google_storage_bucket.uploads_%[1]d.name}"
  ack_deadline_seconds = 60
  labels               = { for key, value in local.labels : key => lower(value) }

  push_config {
    push_endpoint = "${module.service_%[2]d.url}/events"
    attributes    = { x-goog-version = "v1" }
  }
  retry_policy {
    minimum_backoff = "10s"
  }
}
`

// largeProject has one service, with its Dockerfile, for every 40 resources, and 30,000 files in node_modules.
func largeProject(b *testing.B, resources int) string {
	files := map[string]string{"modules/service/main.tf": serviceModule, "main.tf": `
provider "google" {
  project = "shop"
  region  = "europe-west1"
}
resource "google_artifact_registry_repository" "apps" {
  repository_id = "apps"
  format        = "DOCKER"
}
variable "stage" { default = "prod" }
variable "tag" { default = "v1" }
locals {
  prefix  = "shop-${var.stage}"
  regions = { dev = "us-central1", prod = "europe-west1" }
  labels  = { team = "shop", stage = var.stage }
}
`}
	services := resources / 40
	for i := range services {
		files["main.tf"] += fmt.Sprintf(serviceCall, i)
		files[fmt.Sprintf("../services/service-%d/Dockerfile", i)] = "FROM scratch\nCOPY . /src\n"
	}
	for i := range 30_000 {
		files[fmt.Sprintf("../node_modules/package-%d/file-%d.js", i/10, i)] = ""
	}
	for i := range resources/2 - services {
		files[fmt.Sprintf("jobs_%d.tf", i/20)] += fmt.Sprintf(topicAndBucket, i, i%services)
	}
	dir := b.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, "infra", name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			b.Fatal(err)
		}
	}
	return dir
}

// BenchmarkInspect runs the whole command, from the start of its process.
func BenchmarkInspect(b *testing.B) {
	for _, resources := range []int{200, 2000} {
		b.Run(fmt.Sprint(resources, " resources"), func(b *testing.B) {
			dir := largeProject(b, resources)
			var peakKB int64
			for b.Loop() {
				command := exec.CommandContext(b.Context(), "tfhatch", "inspect", "--json", dir)
				output, err := command.Output()
				if found := bytes.Count(output, []byte(`"dockerfile": "services/`)); err != nil || found != resources/40 {
					b.Fatalf("%d images have their Dockerfile: %v", found, err)
				}
				peakKB = max(peakKB, command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
			}
			b.ReportMetric(float64(peakKB)/1024, "peak-MB")
		})
	}
}
