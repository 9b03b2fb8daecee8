package project

import (
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/diag"
)

const imageDataSource = "google_artifact_registry_docker_image"

// imageRead is a data source that fails, or finds nothing, until an image is pushed.
type imageRead struct {
	configAddress string
	place         diag.Place
	image         partialString
	isOneImage    bool // false for one that lists a repository or a package
}

func readsImages(dataType string) bool {
	return slices.Contains([]string{
		ecrImageType, imageDataSource, "docker_registry_image", "google_artifact_registry_docker_images", "google_artifact_registry_package",
		"google_artifact_registry_tag", "google_artifact_registry_tags", "google_artifact_registry_version", "google_artifact_registry_versions",
	}, dataType)
}

func (s *scope) imageReads() []imageRead {
	var reads []imageRead
	for _, source := range s.instancesOfKind("data", readsImages) {
		read := imageRead{configAddress: source.configAddress(), place: source.block.place, image: source.attr("name"), isOneImage: true}
		if kind := source.block.labels[0]; kind == ecrImageType {
			read.image = source.ecrImageRead()
		} else if kind != "docker_registry_image" {
			read.image, read.isOneImage = source.imageRead(), kind == imageDataSource
		}
		reads = append(reads, read)
	}
	return reads
}

func (r resourceInstance) imageRead() partialString {
	name := r.attr("image_name")
	if name == "" {
		name = unknownText
	}
	return r.repository().uriAt(r.scope.registryHost) + "/" + name
}

// containerRegistryValue is for a data source that only spells a gcr.io reference, and looks nothing up.
func (r resourceInstance) containerRegistryValue() bindings {
	host := partialString("gcr.io/")
	if region := r.attr("region"); region != "" {
		host = region + "." + host
	}
	project := partialString(strings.Replace(string(r.orProvider("project", "project", r.scope.project)), ":", "/", 1))
	ref := reference{Path: host + project + "/" + r.attr("name"), Tag: r.attr("tag")}
	if ref.Tag == "" {
		ref.Digest = r.attr("digest")
	}
	return unknownBesides(bindings{"image_url": ref.Text().value()}, "digest", "id", "name", "project", "region", "tag")
}

// imageReadValue gives self_link by tag, as the image must be pushed. Terraform will find it by digest.
func (r resourceInstance) imageReadValue() bindings {
	return unknownBesides(bindings{"self_link": r.imageRead().value()},
		"build_time", "id", "image_name", "image_size_bytes", "location", "media_type", "name", "project", "repository_id", "tags",
		"update_time", "upload_time")
}
