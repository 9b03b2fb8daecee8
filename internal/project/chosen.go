package project

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/checkout"
	"github.com/tfhatch/tfhatch/internal/imageref"
)

// The references that tfhatch chooses where a project leaves its images open.

var unfitForImageName = regexp.MustCompile(`[^a-z0-9]+`)

func imageName(text partialString) partialString {
	if !text.isKnown() {
		return text
	}
	return partialString(strings.Trim(unfitForImageName.ReplaceAllString(strings.ToLower(string(text)), "-"), "-"))
}

// chooseName names an image after its workload. Images that come from different
// variables, or from none, may be different programs, and so never share a name.
func (r *Root) chooseName(slot ContainerRef, variable string) partialString {
	name, labels := slot.name, labelsIn(slot.Workload.Address)
	if name == "" || name.isComputed() {
		name = ""
		for _, label := range slices.Backward(labels) {
			name += "-" + label
		}
	}
	name = cmp.Or(imageName(name), "app")

	owner := cmp.Or(variable, fmt.Sprint(slot.Workload.Address, slot.Container))
	chosen := name
	for n := 1; cmp.Or(r.nameOwners[chosen], owner) != owner; n++ {
		if chosen = name + "-" + imageName(append(labels, "app")[0]); n > 1 {
			chosen += partialString(fmt.Sprint("-", n))
		}
	}
	r.nameOwners[chosen] = owner
	return chosen
}

// chooseReference puts an image in the repository that suits it best. It is false if there is none.
func (r *Root) chooseReference(image *Image, variable string, in Inputs) bool {
	slot := image.Containers[0]
	name := r.chooseName(slot, variable)
	image.Name, image.Chosen = name.text(), true

	if given, ok := in.ImageRefs[image.Name]; ok {
		at, _ := r.imageAt(imageref.Split(partialString(given)))
		image.reference, image.Ref, image.FromRegistryURI = at.reference, given, false
		image.repository, image.Repository, image.Undeclared = at.repository, at.Repository, at.Undeclared
		return true
	}
	candidates := slices.DeleteFunc(slices.Clone(r.repositories), func(d declaredRepository) bool { return !d.takesImages || d.isECR != (r.Cloud == AWS) })
	if len(candidates) == 0 {
		return false
	}
	mentions := func(word string) func(declaredRepository) bool {
		return func(d declaredRepository) bool { return word != "" && strings.Contains(string(d.id), word) }
	}
	for _, word := range slices.Concat([]string{in.Workspace, in.Environment}, strings.Split(in.OwnTag.Name, ".")) {
		candidates = checkout.Preferring(candidates, mentions(word))
	}
	candidates = checkout.Preferring(candidates, func(d declaredRepository) bool { return string(d.location) == slot.Workload.Location })
	// In ECR a repository is named after its one image.
	candidates = checkout.Preferring(candidates, func(d declaredRepository) bool {
		return d.isECR && strings.Contains(string("-"+name+"-"+imageName(partialString(variable))+"-"), string("-"+imageName(shortName(d.id))+"-"))
	})
	for word := range strings.SplitSeq(image.Name, "-") {
		candidates = checkout.Preferring(candidates, mentions(word))
	}
	if r.Cloud == AWS {
		image.repository, image.reference = r.chooseInECR(candidates, name, in)
	} else {
		image.repository = candidates[0].partialRepository
		path := image.repository.uriAt(artifactRegistryHost) + "/" + name
		image.reference = reference{Path: path, Tag: r.defaultTag(path, image.repository, in)}
	}
	image.Ref, image.Repository, image.FromRegistryURI = image.reference.Text().text(), image.repository.known(), true
	return true
}
