package project

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Providers says which providers a root uses, as far as its files tell.
type Providers struct {
	Names []string // sorted
	// Untold is set while a module that init has yet to download may use any other.
	Untold bool
}

// The registry's address of a module ends in its provider, and its repository's name by convention has it in the middle.
var (
	registrySource   = regexp.MustCompile(`^(?:tfr://[^/]*/|[\w-]+\.[\w.-]+/)?[\w-]+/[\w-]+/([a-z0-9]+)(?:$|//|\?)`)
	repositorySource = regexp.MustCompile(`/terraform-([a-z0-9]+)-`)
)

// providerOfSource is "" for a module's source that does not tell.
func providerOfSource(source string) string {
	for _, pattern := range []*regexp.Regexp{registrySource, repositorySource} {
		if match := pattern.FindStringSubmatch(source); match != nil && hostedOn[match[1]] != "" {
			return match[1]
		}
	}
	if cloud := cloudOfSource(source); cloud != "" {
		return string(cloud)
	} else if strings.Contains(strings.ToLower(source), "azure") {
		return "azurerm"
	}
	return ""
}

// hostedOn names the clouds of the providers that can run an app, other than Google's and AWS's.
var hostedOn = map[string]string{
	"azurerm": "Azure", "azapi": "Azure", "azure": "Azure",
	"digitalocean": "DigitalOcean", "hcloud": "Hetzner Cloud", "oci": "Oracle Cloud", "alicloud": "Alibaba Cloud",
	"ibm": "IBM Cloud", "yandex": "Yandex Cloud", "tencentcloud": "Tencent Cloud", "openstack": "OpenStack",
	"scaleway": "Scaleway", "linode": "Linode", "vultr": "Vultr", "exoscale": "Exoscale", "heroku": "Heroku",
}

// Cloud names the first cloud among them that is neither Google's nor AWS, or is "".
func (p Providers) Cloud() string {
	for _, name := range p.Names {
		if cloud := hostedOn[name]; cloud != "" {
			return cloud
		}
	}
	return ""
}

// Include reports whether one of them is the cloud's.
func (p Providers) Include(cloud Cloud) bool {
	return slices.ContainsFunc(p.Names, func(name string) bool { return CloudOf(name) == cloud })
}

func (r *Root) readProviders(root *tree) (p Providers) {
	add := func(name string) {
		if p.Untold = p.Untold || name == ""; name != "" {
			p.Names = append(p.Names, name)
		}
	}
	if r.hasUnreadSource() {
		add(providerOfSource(r.Unit.Source))
	}
	var required []string
	root.walk(func(t *tree) {
		for _, b := range slices.Concat(slices.Collect(maps.Values(t.resources)), slices.Collect(maps.Values(t.providers))) {
			name, _, _ := strings.Cut(b.labels[0], "_")
			p.Names = append(p.Names, name)
		}
		for name, call := range t.calls {
			if t.children[name] == nil {
				add(providerOfSource(call.literal("source")))
			}
		}
		required = append(required, t.requiredProviders...)
	})
	if p.Untold { // only a module can be what they are required for
		p.Names = append(p.Names, required...)
	}
	p.Names = slices.Compact(slices.Sorted(slices.Values(p.Names)))
	return p
}

func (m *module) addRequiredProviders(terraform *block) {
	for _, required := range terraform.inner("required_providers") {
		m.requiredProviders = slices.AppendSeq(m.requiredProviders, maps.Keys(required.attrs))
	}
}
