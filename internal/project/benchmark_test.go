package project

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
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

// largeProject has one service for every 40 resources.
func largeProject(b *testing.B, resources, perFile int) string {
	files := map[string]string{"modules/service/main.tf": serviceModule, "main.tf": googleProvider + appsRepository + `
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
	}
	for i := range resources/2 - services {
		files[fmt.Sprintf("jobs_%d.tf", 2*i/perFile)] += fmt.Sprintf(topicAndBucket, i, i%services)
	}
	dir := b.TempDir()
	if err := os.MkdirAll(filepath.Join(dir, "modules", "service"), 0o755); err != nil {
		b.Fatal(err)
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(strings.TrimPrefix(text, "\n")), 0o644); err != nil {
			b.Fatal(err)
		}
	}
	return dir
}

// BenchmarkRead does what inspect does: it finds the roots and reads each twice.
func BenchmarkRead(b *testing.B) {
	for _, size := range []struct{ resources, perFile int }{{200, 40}, {2000, 40}, {2000, 2000}} {
		b.Run(fmt.Sprintf("%d resources, %d in a file", size.resources, size.perFile), func(b *testing.B) {
			top := largeProject(b, size.resources, size.perFile)
			b.ReportAllocs()
			for b.Loop() {
				in := noInputs()
				in.Cache = Cache{}
				_, roots := FindRoots(top, in.Cache)
				for range 2 {
					if r, err := Read(roots[0], in); err != nil || len(r.Images) != size.resources/40 {
						b.Fatalf("Read did not find every image: %v", err)
					}
				}
			}
		})
	}
}
