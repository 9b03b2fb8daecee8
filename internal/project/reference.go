package project

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/imageref"
)

var (
	artifactRegistryRef  = regexp.MustCompile(`^([^/]+)-docker\.pkg\.dev/((?:[a-z0-9-]+\.[a-z0-9.-]+/)?[^/]+)/([^/]+)`)
	containerRegistryRef = regexp.MustCompile(`^(?:[^/]+\.)?gcr\.io/((?:[a-z0-9-]+\.[a-z0-9.-]+/)?[^/]+)/`)
)

// reference is an image's name, whose parts may have holes.
type reference = imageref.Parts[partialString]

// artifactRepositoryOf is the Artifact Registry repository that the reference lies in, if it does.
func artifactRepositoryOf(ref reference) (partialRepository, bool) {
	match := artifactRegistryRef.FindStringSubmatch(string(ref.Path))
	if match == nil {
		return partialRepository{}, false
	}
	return partialRepository{location: partialString(match[1]), project: projectFromPath(match[2]), id: partialString(match[3])}, true
}

// containerRegistryProject is the project of a gcr.io reference.
func containerRegistryProject(ref reference) (partialString, bool) {
	match := containerRegistryRef.FindStringSubmatch(string(ref.Path))
	if match == nil {
		return "", false
	}
	return projectFromPath(match[1]), true
}

// mayBeGoogles reports whether a reference that is neither of the above could still turn out to be one.
func mayBeGoogles(ref reference) bool {
	host := string(ref.Host())
	return !ref.Path.isKnown() && (!ref.Host().isKnown() || strings.HasSuffix(host, "-docker.pkg.dev") || strings.HasSuffix(host, "gcr.io"))
}

// projectFromPath undoes the spelling of example.com:shop as example.com/shop.
func projectFromPath(path string) partialString {
	return partialString(strings.Replace(path, "/", ":", 1))
}

// IsPlaceholder reports whether an image is a sample that stands in until the real one is deployed.
func IsPlaceholder(ref string) bool {
	location := imageref.Split(ref).Path
	if _, rest, isGoogles := strings.Cut(location, "-docker.pkg.dev/"); isGoogles {
		return strings.HasPrefix(rest, "cloudrun/container/") || strings.HasPrefix(rest, "google-samples/containers/gke/hello")
	}
	return slices.ContainsFunc([]string{
		"gcr.io/cloudrun/", "gcr.io/google-samples/hello", "gcr.io/knative-samples/hello",
		"gcr.io/google-containers/pause", "gcr.io/google_containers/pause", "registry.k8s.io/pause", "k8s.gcr.io/pause",
	}, func(start string) bool {
		return strings.HasPrefix(location, start)
	}) || slices.Contains([]string{"hello-world", "nginxdemos/hello", "crccheck/hello-world"}, onDockerHub(location))
}

// IsStockImage holds for a public image such as nginx. Where Terraform is told to ignore its replacement, it
// may be a placeholder. But unlike a sample, someone may really mean to run it: a workload that serves it is in use.
func IsStockImage(ref string) bool {
	return slices.Contains([]string{"alpine", "busybox", "debian", "httpd", "nginx", "ubuntu"}, onDockerHub(imageref.Split(ref).Path))
}

func onDockerHub(location string) string {
	for _, start := range []string{"docker.io/", "mirror.gcr.io/", "library/"} {
		location = strings.TrimPrefix(location, start)
	}
	return location
}
