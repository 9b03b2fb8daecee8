package project

import (
	"cmp"
	"slices"
	"strings"
)

// Image is an image that this project has to supply.
type Image struct {
	// Name is what flags and tfhatch.yaml call it: the last part of its path or,
	// where tfhatch chooses that, its workload's name. It is "" while unknown.
	Name string
	// Ref is the reference as the workloads have it, or "" while a part is unknown.
	// With FromRegistryURI it is only the expected one: the repository has the
	// last word, through RefAt.
	Ref             string
	FromRegistryURI bool
	// Chosen is set when the project names no reference, and tfhatch does.
	Chosen bool

	// Repository is zero for gcr.io. Undeclared is set when it is certain that no
	// root creates it, and Foreign when besides it lies in another project.
	Repository Repository
	Undeclared bool
	Foreign    bool

	Slots []Slot
	Place Place
	// Variables are those that tfhatch fills in, so that the workloads run the image.
	Variables []ImageVariable
	// Placeholder is what the workloads start on, if not on this image.
	Placeholder string
	// PushedBy is the resource that pushes it, for one of Root.SelfPushed.
	PushedBy string
	// Seed is the placeholder that it pushes under the image's name, if that is all it does.
	Seed string

	reference  reference
	repository repositorySketch
	isRead     bool // a data source looks it up
}

// Slot is a container that runs an image.
type Slot struct {
	Workload  Workload
	Container int
	Ignored   bool // ignore_changes covers the image

	configAddress string
	name          sketch
}

// Pattern is the reference, with an interpolation for each part that is not known.
func (i Image) Pattern() string { return i.reference.sketch().String() }

// RepositoryPattern is the same for its repository.
func (i Image) RepositoryPattern() string { return i.repository.uriAt(artifactRegistryHost).String() }

// SameAs reports whether two images are one.
func (i Image) SameAs(other Image) bool {
	if len(i.Variables) > 0 && i.Variables[0].Role.isReference() && slices.Equal(i.Variables, other.Variables) {
		return true
	}
	// Two references of which nothing is known need not be the same.
	return i.reference.sameAs(other.reference) && i.Placeholder == other.Placeholder &&
		(i.reference.path.hasText() || strings.Contains(i.Pattern(), variableHole))
}

// IsPlaceholder reports whether what a workload runs only stands in for the image.
func (i Image) IsPlaceholder(running string) bool {
	return IsPlaceholder(running) || running == i.Placeholder
}

// RefAt is the image's reference, given its repository's real registry_uri.
func (i Image) RefAt(registryURI string) string {
	return strings.Replace(i.Ref, i.Repository.URI(), registryURI, 1)
}

// Tagged is the same image under another tag.
func (i Image) Tagged(tag string) Image {
	i.reference.tag = sketch(tag)
	i.Ref = i.reference.sketch().text()
	return i
}

// Hints lists the other names that the image goes by, the most telling first.
func (i Image) Hints() []string {
	var hints []string
	for _, variable := range i.Variables {
		hints = append(hints, variable.Name)
	}
	if variable, ok := i.reference.name().soleHole(variableHole); ok {
		hints = append(hints, variable)
	}
	sketches := []sketch{i.reference.name()}
	for _, slot := range i.Slots {
		// A workload's name says nothing of which of its containers is meant.
		if slot.Container == 0 {
			sketches = append(append(sketches, slot.name), labelsIn(slot.Workload.Address)...)
		}
	}
	for _, name := range sketches {
		hint := strings.Trim(holePattern.ReplaceAllString(string(name), "-"), "-_.")
		if hint != "" && !slices.Contains(hints, hint) {
			hints = append(hints, hint)
		}
	}
	return hints
}

// labelsIn lists the names and keys that the user chose in an address, innermost first.
func labelsIn(address string) []sketch {
	var labels []sketch
	for _, part := range strings.FieldsFunc(address, func(r rune) bool { return strings.ContainsRune(`.[]"`, r) }) {
		if !IsWorkload(part) && !slices.Contains([]string{"module", "this", "default", "main", "0"}, part) {
			labels = append(labels, sketch(part))
		}
	}
	slices.Reverse(labels)
	return labels
}

// ImageFor returns the image that a workload of a plan runs in one of its
// containers, and whether this project has to supply it.
func (r *Root) ImageFor(w Workload, container int) (Image, bool) {
	ref := parseReference(sketch(w.Images[container]))
	image, supplied := r.imageAt(ref)
	image.Slots = []Slot{{Workload: w, Container: container, name: sketch(w.Name)}}
	return image, supplied && !slices.ContainsFunc(r.SelfPushed, func(pushed Image) bool {
		return pushed.reference.path == ref.path ||
			slices.ContainsFunc(pushed.Slots, func(s Slot) bool { return s.Workload.Address == w.Address && s.Container == container })
	})
}

// imageAt reports too whether the project has to supply the image, or may have
// to. One pinned by digest cannot be built to order.
func (r *Root) imageAt(ref reference) (Image, bool) {
	image := Image{Name: ref.name().text(), Ref: ref.sketch().text(), reference: ref}
	if ref.path == "" || (ref.digest != "" && ref.digest.isKnown()) || IsPlaceholder(string(ref.path)) {
		return image, false
	}
	// While the provider's project is unknown, one that is spelled out is taken for somebody else's.
	isOurs := func(project sketch) bool {
		return slices.Contains(r.claimed, image.Name) || !project.isKnown() || string(project) == r.Provider.Project || (r.Provider.Project == "" && r.usesProject(project))
	}
	if project, ok := ref.containerRegistryProject(); ok {
		return image, isOurs(project)
	}
	repository, ok := ref.repository()
	if !ok {
		return image, ref.mayBeGoogles()
	}
	image.Repository, image.repository = repository.known(), repository

	mayBeDeclared, mayBeMirror, hasNamesake := false, false, false
	for _, declared := range r.repositories {
		if declared.repositorySketch == repository {
			return image, declared.takesImages
		}
		mayBeDeclared = mayBeDeclared || (declared.takesImages && declared.mayEqual(repository))
		mayBeMirror = mayBeMirror || (!declared.takesImages && declared.id == repository.id && declared.mayEqual(repository))
		hasNamesake = hasNamesake || (declared.takesImages && declared.id.mayEqual(repository.id))
	}
	if mayBeMirror && !mayBeDeclared {
		return image, false
	}
	// A remote module may create it, but hardly one of the same name as another's.
	image.Undeclared = !mayBeDeclared && (len(r.UnreadModules) == 0 || hasNamesake)
	// A repository of the same name in another project is most likely a slip.
	image.Foreign = !isOurs(repository.project) && !mayBeDeclared && hasNamesake
	return image, isOurs(repository.project) || mayBeDeclared || image.Foreign
}

func (r *Root) usesProject(project sketch) bool {
	return slices.ContainsFunc(r.Workloads, func(w Workload) bool { return w.Project == string(project) })
}

// findImages fills in Workloads and Images. probe differs from root only in
// what registry_uri gives, which shows the images that are built from it.
func (r *Root) findImages(root, probe *scope, in Inputs) {
	probed := map[sketch]bool{}
	for _, w := range probe.workloads() {
		for _, text := range w.images {
			probed[text] = true
		}
	}
	for _, read := range probe.imageReads() {
		probed[read.image] = true
	}
	found := func(text sketch, place Place) (Image, bool) {
		image, supplied := r.imageAt(parseReference(text))
		image.FromRegistryURI, image.Place = !probed[text], place
		return image, supplied
	}

	for _, read := range root.imageReads() {
		if image, supplied := found(read.image, read.place); supplied {
			image.isRead, r.imageReads = true, append(r.imageReads, read)
			if read.isOneImage {
				r.addImage(image)
			}
		}
	}
	for _, w := range root.workloads() {
		if w.Kind != "" {
			r.Workloads = append(r.Workloads, w.Workload)
		}
		for i, text := range w.images {
			slot := Slot{Workload: w.Workload, Container: i, Ignored: w.ignoresImage, configAddress: w.configAddress, name: w.name}
			image, supplied := found(text, w.Place)
			if image.Placeholder = w.placeholderIn(i); image.Placeholder != "" && w.Kind != "" {
				r.addImage(Image{Placeholder: image.Placeholder, Place: w.Place, Slots: []Slot{slot}})
				continue
			}
			switch image.Slots = []Slot{slot}; {
			case text == "" || strings.HasSuffix(string(text), ":") || strings.HasSuffix(string(text), "@"):
				r.blank = append(r.blank, slot)
			case supplied:
				r.addImage(image)
			case i == 0 && w.Kind != "":
				r.Others = append(r.Others, image)
			}
		}
	}
	r.setAsideSelfPushed(root)
	r.fillVariables(in)
	r.namePlaceholders(root, in)

	for _, image := range r.Images {
		for _, slot := range image.Slots {
			if image.Ref == "" && image.Placeholder == "" && !slices.Contains(r.Unresolved, slot.Workload.Address) {
				r.Unresolved = append(r.Unresolved, slot.Workload.Address)
			}
		}
	}
}

func (r *Root) addImage(image Image) {
	if len(r.Images) > maxImages {
		return // the root is refused
	}
	i := slices.IndexFunc(r.Images, func(known Image) bool {
		// A workload may run by digest what a data source has looked up by tag.
		return known.SameAs(image) || (known.isRead && image.reference.digest != "" && known.reference.path == image.reference.path)
	})
	if i < 0 {
		r.Images = append(r.Images, image)
		return
	}
	r.Images[i].Slots = append(r.Images[i].Slots, image.Slots...)
	r.Images[i].Place = cmp.Or(r.Images[i].Place, image.Place)
}
