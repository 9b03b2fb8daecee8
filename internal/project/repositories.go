package project

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

const repositoryType = "google_artifact_registry_repository"

// Repository is an Artifact Registry repository.
type Repository struct {
	Project, Location, ID string
}

// URI is the start of the references of the repository's images.
func (r Repository) URI() string { return string(r.sketch().uriAt(artifactRegistryHost)) }

func (r Repository) sketch() repositorySketch {
	return repositorySketch{sketch(r.Project), sketch(r.Location), sketch(r.ID)}
}

// repositorySketch is a repository as far as it is known.
type repositorySketch struct {
	project, location, id sketch
}

func (r repositorySketch) uriAt(host func(location string) string) sketch {
	return sketch(host(string(r.location))+"/"+strings.Replace(string(r.project), ":", "/", 1)+"/") + r.id
}

// known is zero while any part is unknown.
func (r repositorySketch) known() Repository {
	if !(r.project + r.location + r.id).isKnown() {
		return Repository{}
	}
	return Repository{string(r.project), string(r.location), string(r.id)}
}

func (r repositorySketch) mayEqual(other repositorySketch) bool {
	return r.project.mayEqual(other.project) && r.location.mayEqual(other.location) && r.id.mayEqual(other.id)
}

func artifactRegistryHost(location string) string { return location + "-docker.pkg.dev" }

func (e *evaluator) registryHost(location string) string {
	if e.isProbe {
		return "registry.invalid"
	}
	return artifactRegistryHost(location)
}

type declaredRepository struct {
	repositorySketch
	configAddress string // "" for one of a root that is applied earlier
	place         Place
	takesImages   bool // not a remote or virtual one, nor one of another format
}

func (r *Root) readRepositories(root *scope, in Inputs) {
	for _, resource := range root.resources(func(kind string) bool { return kind == repositoryType }) {
		mode, format := resource.attr("mode").text(), strings.ToUpper(resource.attr("format").text())
		r.repositories = append(r.repositories, declaredRepository{
			repositorySketch: resource.repository(), configAddress: resource.configAddress(), place: resource.block.place,
			takesImages: (mode == "" || mode == "STANDARD_REPOSITORY") && (format == "" || format == "DOCKER"),
		})
	}
	for _, other := range slices.Concat(in.Earlier, in.Existing) {
		for _, declared := range other.ownRepositories() {
			// The variables of a root that is not applied are never asked for.
			if declared.configAddress = ""; declared.known() != (Repository{}) || slices.Contains(in.Earlier, other) {
				r.repositories = append(r.repositories, declared)
			}
		}
	}
}

func (r *Root) ownRepositories() []declaredRepository {
	return slices.DeleteFunc(slices.Clone(r.repositories), func(d declaredRepository) bool { return d.configAddress == "" || !d.takesImages })
}

// RepositoryURIs lists the repositories that the root, or one applied before it, creates.
func (r *Root) RepositoryURIs() []string {
	var uris []string
	for _, declared := range r.repositories {
		uris = append(uris, declared.uriAt(artifactRegistryHost).String())
	}
	return uris
}

func (r *Root) storesImages(configAddress string) bool {
	return slices.ContainsFunc(r.repositories, func(declared declaredRepository) bool {
		return declared.configAddress == configAddress &&
			slices.ContainsFunc(r.Images, func(i Image) bool { return i.Placeholder == "" && i.repository == declared.repositorySketch })
	})
}

// orProvider is an attribute's value or, where the resource leaves it out, its provider's.
func (r resourceInstance) orProvider(attr, providerAttr, fromEnv string) sketch {
	if own := r.attr(attr); own != "" {
		return own
	}
	return sketchOf(r.scope.providerDefault(providerKey(r.block), providerAttr, fromEnv))
}

func (r resourceInstance) repository() repositorySketch {
	location := r.orProvider("location", "region", r.scope.region)
	if location.isKnown() {
		location = sketch(strings.ToLower(string(location)))
	}
	return repositorySketch{r.orProvider("project", "project", r.scope.project), location, r.attr("repository_id")}
}

// repositoryValue gives the attributes of a repository that image references are made of.
func (r resourceInstance) repositoryValue() bindings {
	repo := r.repository()
	id := fmt.Sprintf("projects/%s/locations/%s/repositories/%s", string(repo.project), string(repo.location), string(repo.id))
	return unknownBesides(bindings{
		"project": repo.project.value(), "location": repo.location.value(), "repository_id": repo.id.value(), "name": repo.id.value(),
		"id": cty.StringVal(id), "registry_uri": repo.uriAt(r.scope.registryHost).value(),
	}, "create_time", "description", "effective_labels", "format", "kms_key_name", "labels", "mode", "update_time")
}

// unknownBesides adds a resource's other attributes. Left out, they would be
// errors that spoil a whole map or send try() to its fallback.
func unknownBesides(known bindings, others ...string) bindings {
	for _, other := range others {
		known[other] = cty.DynamicVal
	}
	return known
}
