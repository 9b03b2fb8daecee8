package project

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/diag"
	"github.com/tfhatch/tfhatch/internal/imageref"
)

// configuredWorkloads lists those of the root's cloud.
func (r *Root) configuredWorkloads(root *scope) []configuredWorkload {
	if r.Cloud == Other || (r.Cloud == Google && r.KeepsOnlyStateIn(Google)) {
		return nil // a module's name may sound like Cloud Run's all the same
	} else if r.Cloud != AWS {
		return root.workloads()
	}
	r.taskDefinitions, r.namers = root.taskDefinitions(), r.awsNamers(root)
	workloads := r.awsWorkloads(root, r.taskDefinitions)
	for _, w := range workloads {
		if !w.isIdle {
			r.declaredServices = append(r.declaredServices, nameRef{w.Kind, w.cluster, w.name})
		}
	}
	return workloads
}

// findImages fills in Workloads and Images. probe differs from root only in
// what registry_uri gives, which shows the images that are built from it.
func (r *Root) findImages(root, probe *scope, in Inputs) {
	probed := map[partialString]bool{}
	for _, w := range probe.workloads() {
		for _, text := range w.images {
			probed[text] = true
		}
	}
	for _, read := range probe.imageReads() {
		probed[read.image] = true
	}
	found := func(text partialString, place diag.Place) (Image, bool) {
		image, supplied := r.imageAt(imageref.Split(text))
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
	for _, w := range r.configuredWorkloads(root) {
		if w.Kind != "" {
			r.Workloads = append(r.Workloads, w.Workload)
		}
		for i, text := range w.images {
			slot := w.slot(i)
			image, supplied := found(text, w.Place)
			if r.Cloud != AWS {
				image.Placeholder = w.placeholderIn(i)
			}
			if image.Placeholder != "" && w.Kind != "" {
				r.addImage(Image{Placeholder: image.Placeholder, Place: w.Place, Containers: []ContainerRef{slot}})
				continue
			}
			switch image.Containers = []ContainerRef{slot}; {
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
	r.dropUntold()
	r.fillVariables(in)
	if r.namePlaceholders(root, in); r.Cloud == AWS {
		r.settleAWSImages()
	}

	for _, image := range r.Images {
		for _, slot := range image.Containers {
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
		isLookedUp := image.reference.Digest != "" || (r.Cloud == AWS && image.reference.Tag.isComputed())
		return known.SameAs(image) || (known.isRead && isLookedUp && known.reference.Path == image.reference.Path)
	})
	if i < 0 {
		r.Images = append(r.Images, image)
		return
	}
	r.Images[i].Containers = append(r.Images[i].Containers, image.Containers...)
	r.Images[i].Place = cmp.Or(r.Images[i].Place, image.Place)
}
