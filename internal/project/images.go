package project

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

const repositoryType = "google_artifact_registry_repository"

var (
	artifactRegistryRef  = regexp.MustCompile(`^([a-z0-9-]+)-docker\.pkg\.dev/((?:[^/]+\.[^/]+/)?[^/]+)/([^/:@]+)`)
	containerRegistryRef = regexp.MustCompile(`^(?:[a-z]+\.)?gcr\.io/((?:[^/]+\.[^/]+/)?[^/]+)/`)
)

// Repository is an Artifact Registry repository.
type Repository struct {
	Project, Location, ID string
}

// URI is the start of the references of the repository's images.
func (r Repository) URI() string { return r.uriAt(artifactRegistryHost(r.Location)) }

func (r Repository) uriAt(host string) string {
	return host + "/" + strings.Replace(r.Project, ":", "/", 1) + "/" + r.ID
}

// projectFromPath undoes the spelling of example.com:shop as example.com/shop.
func projectFromPath(path string) string { return strings.Replace(path, "/", ":", 1) }

func artifactRegistryHost(location string) string { return location + "-docker.pkg.dev" }

type declaredRepository struct {
	Repository
	configAddress string
	pullsOnly     bool // a remote or virtual repository
}

// Image is an image that this project has to supply.
type Image struct {
	// Ref is the reference as the workloads have it. With FromRegistryURI it is
	// only the expected one: the repository has the last word, through RefAt.
	Ref             string
	FromRegistryURI bool
	// Repository is zero for gcr.io. Undeclared is set when it is certain that
	// this root does not create it.
	Repository Repository
	Undeclared bool
	Users      []string // names of the workloads that run it
	Place      Place
}

// Name is the last part of the image's path.
func (i Image) Name() string {
	name, _, _ := strings.Cut(path.Base(i.Ref), ":")
	return name
}

// SameAs reports whether two references name one image. One without a tag means :latest.
func (i Image) SameAs(other Image) bool {
	return strings.TrimSuffix(i.Ref, ":latest") == strings.TrimSuffix(other.Ref, ":latest")
}

// RefAt is the image's reference, given its repository's real registry_uri.
func (i Image) RefAt(registryURI string) string {
	return strings.Replace(i.Ref, i.Repository.URI(), registryURI, 1)
}

// ImageFor returns the image behind a reference, and whether this project has
// to supply it. One pinned by digest cannot be built to order.
func (r *Root) ImageFor(ref string) (Image, bool) {
	if strings.Contains(ref, "@") {
		return Image{}, false
	}
	if match := containerRegistryRef.FindStringSubmatch(ref); match != nil {
		return Image{Ref: ref}, projectFromPath(match[1]) == r.Provider.Project
	}
	match := artifactRegistryRef.FindStringSubmatch(ref)
	if match == nil {
		return Image{}, false
	}
	image := Image{Ref: ref, Repository: Repository{Location: match[1], Project: projectFromPath(match[2]), ID: match[3]}}
	image.Undeclared = len(r.UnreadModules) == 0
	for _, declared := range r.repositories {
		if declared.Repository == image.Repository {
			image.Undeclared = false
			return image, !declared.pullsOnly
		}
		if declared.Project == "" || declared.Location == "" || declared.ID == "" {
			image.Undeclared = false
		}
	}
	return image, image.Repository.Project == r.Provider.Project
}

// RepositoryURIs lists the repositories that the root creates.
func (r *Root) RepositoryURIs() []string {
	var uris []string
	for _, declared := range r.repositories {
		uris = append(uris, declared.URI())
	}
	return uris
}

func (r *Root) storesImages(configAddress string) bool {
	return slices.ContainsFunc(r.repositories, func(declared declaredRepository) bool {
		return declared.configAddress == configAddress &&
			slices.ContainsFunc(r.Images, func(i Image) bool { return i.Repository == declared.Repository })
	})
}

// findImages fills in Workloads, Images and Unresolved, and returns the
// workloads that wait for a push. probe differs from root only in what
// registry_uri gives, which shows the images that are built from it.
func (r *Root) findImages(root, probe *scope) []configuredWorkload {
	for _, resource := range root.resources(func(kind string) bool { return kind == repositoryType }) {
		value := resource.value()
		mode := digString(value, "mode")
		r.repositories = append(r.repositories, declaredRepository{
			Repository: resource.repository(value), configAddress: resource.configAddress(),
			pullsOnly: mode != "" && mode != "STANDARD_REPOSITORY",
		})
	}

	probed := map[string]bool{}
	for _, w := range probe.workloads() {
		for _, ref := range w.Images {
			probed[ref] = true
		}
	}
	var waiting []configuredWorkload
	for _, w := range root.workloads() {
		r.Workloads = append(r.Workloads, w.Workload)
		waits := slices.Contains(w.Images, "")
		if waits {
			r.Unresolved = append(r.Unresolved, w.Address)
		}
		for _, ref := range w.Images {
			if image, supplied := r.ImageFor(ref); supplied {
				image.FromRegistryURI, image.Place = !probed[ref], w.place
				r.addImage(image, w.Name)
				waits = true
			}
		}
		if waits {
			waiting = append(waiting, w)
		}
	}
	return waiting
}

func (r *Root) addImage(image Image, user string) {
	i := slices.IndexFunc(r.Images, image.SameAs)
	if i < 0 {
		i, r.Images = len(r.Images), append(r.Images, image)
	}
	if users := r.Images[i].Users; len(users) == 0 || users[len(users)-1] != user {
		r.Images[i].Users = append(r.Images[i].Users, user)
	}
}

func (r resourceInstance) repository(value cty.Value) Repository {
	orProvider := func(attr, providerAttr, fromEnv string) string {
		if len(dig(value, attr)) > 0 {
			return digString(value, attr)
		}
		text, _ := asString(r.scope.providerDefault(providerKey(r.block), providerAttr, fromEnv))
		return text
	}
	return Repository{
		Project:  orProvider("project", "project", r.scope.project),
		Location: strings.ToLower(orProvider("location", "region", r.scope.region)),
		ID:       digString(value, "repository_id"),
	}
}

// repositoryValue gives the attributes of a repository that image references are made of.
func (s *scope) repositoryValue(name string) cty.Value {
	key := repositoryType + "." + name
	b, ok := s.tree.resources[key]
	if !ok {
		return cty.DynamicVal
	}
	return s.once(key, func() cty.Value {
		return s.expand(b).value(func(i instance) cty.Value {
			resource := resourceInstance{s, b, key, i}
			value := resource.value()
			repo := resource.repository(value)
			var id, uri string
			if repo.Project != "" && repo.Location != "" && repo.ID != "" {
				id = fmt.Sprintf("projects/%s/locations/%s/repositories/%s", repo.Project, repo.Location, repo.ID)
				uri = repo.uriAt(s.registryHost(repo.Location))
			}
			attrs := bindings{
				"project": stringOrUnknown(repo.Project), "location": stringOrUnknown(repo.Location),
				"repository_id": stringOrUnknown(repo.ID), "name": stringOrUnknown(repo.ID),
				"format": digOr(cty.DynamicVal, value, "format"), "id": stringOrUnknown(id), "registry_uri": stringOrUnknown(uri),
			}
			// Left out, these would be errors that spoil a whole map or send try() to its fallback.
			for _, other := range []string{"create_time", "description", "effective_labels", "kms_key_name", "labels", "mode", "update_time"} {
				attrs[other] = cty.DynamicVal
			}
			return cty.ObjectVal(attrs)
		})
	})
}
