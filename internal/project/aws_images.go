package project

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tfhatch/tfhatch/internal/diag"
	"github.com/tfhatch/tfhatch/internal/imageref"
)

// dropUntold leaves out the images whose reference only a plan could complete, where there is no workload to read it from.
func (r *Root) dropUntold() {
	if r.Cloud != AWS || r.mayCreateUnseen() {
		return
	}
	r.Images = slices.DeleteFunc(r.Images, func(i Image) bool {
		return !i.isRead && i.reference.Text().isComputed() && !slices.ContainsFunc(i.Containers, func(s ContainerRef) bool { return !s.isIdle })
	})
}

// settleAWSImages gives each image its platform, and takes the task definitions that no service runs off its Containers.
func (r *Root) settleAWSImages() {
	for i := range r.Images {
		r.choosePlatform(&r.Images[i])
	}
	for _, images := range [][]Image{r.Images, r.SelfPushed} {
		for i := range images {
			image := &images[i]
			image.Seed, image.FromRegistryURI = "", false
			slots := image.Containers
			image.Containers = nil
			for _, slot := range slots {
				if slot.isIdle {
					image.idleSlots = append(image.idleSlots, slot)
				} else {
					image.Containers = append(image.Containers, slot)
				}
			}
		}
	}
}

func (r *Root) choosePlatform(image *Image) {
	slots := slices.DeleteFunc(slices.Clone(image.Containers), func(s ContainerRef) bool { return s.platformUnknown })
	if len(slots) == 0 {
		return
	}
	first := slots[0].Workload
	image.Platform = first.Platform
	if i := slices.IndexFunc(slots, func(s ContainerRef) bool { return s.Workload.Platform != first.Platform }); i >= 0 && !image.reference.Path.isComputed() {
		other := slots[i].Workload
		r.Faults = append(r.Faults, &diag.Error{
			Place: other.Place, Summary: fmt.Sprintf("The image %s is to run on two platforms.", image.Pattern()),
			Detail: fmt.Sprintf("%s runs on %s, and %s on %s.",
				first.Address, cmp.Or(first.Platform, intelPlatform), other.Address, cmp.Or(other.Platform, intelPlatform)),
			Fix: "Give both the same architecture, or give each a tag of its own.",
		})
	}
}

// OutsideImage is the image for a reference that a service outside Terraform runs, and whether this
// project has to supply it. The text may have holes.
func (r *Root) OutsideImage(text, platform string, w Workload) (Image, bool) {
	onAWS := *r
	onAWS.Cloud = AWS
	image, supplied := onAWS.imageAt(imageref.Split(partialString(text)))
	if image.Place = w.Place; platform != intelPlatform {
		image.Platform = platform
	}
	container := max(0, slices.IndexFunc(w.Images, func(own string) bool { return own == text || own == Known(text) }))
	image.Containers = []ContainerRef{{Workload: w, Container: container, name: partialString(w.Name)}}

	isPushed := slices.ContainsFunc(r.SelfPushed, func(pushed Image) bool { return pushed.reference.Path == image.reference.Path }) ||
		r.pushes(image)
	return image, supplied && (!isPushed || slices.Contains(r.claimed, image.Name))
}
