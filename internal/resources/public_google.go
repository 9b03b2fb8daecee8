package resources

import (
	"slices"
	"strings"

	"github.com/tfhatch/tfhatch/internal/lists"
)

func googleOpenings(resourceType string, values []byte) []opening {
	switch resourceType {
	case "google_cloud_run_v2_service", "google_cloud_run_service":
		return openIf(decoded[runService](values).skipsInvokerCheck(), "lets everyone call it, without an IAM check")
	case "google_compute_firewall":
		return decoded[firewall](values).openings()
	case "google_compute_firewall_policy_rule", "google_compute_network_firewall_policy_rule", "google_compute_region_network_firewall_policy_rule":
		return decoded[firewallPolicyRule](values).openings()
	case "google_sql_database_instance":
		return decoded[sqlInstance](values).openings()
	case "google_storage_bucket_acl", "google_storage_object_acl", "google_storage_default_object_acl":
		return decoded[storageACL](values).openings()
	case "google_storage_bucket_access_control", "google_storage_object_access_control", "google_storage_default_object_access_control",
		"google_bigquery_dataset_access":
		return decoded[binding](values).openings()
	case "google_bigquery_dataset":
		return openingsOf(decoded[struct{ Access []binding }](values).Access)
	}
	switch {
	case hasSuffix(resourceType, "_iam_member", "_iam_binding"):
		return decoded[binding](values).openings()
	case hasSuffix(resourceType, "_iam_policy"):
		policy := decoded[struct {
			Data string `json:"policy_data"`
		}](values)
		return openingsOf(decoded[struct{ Bindings []binding }]([]byte(policy.Data)).Bindings)
	}
	return nil
}

// binding gives a role to somebody, under any of the names that Google's resources have for that.
type binding struct {
	Role, Member, Entity string
	Members              []string
	SpecialGroup         string `json:"special_group"`
	IAMMember            string `json:"iam_member"`
}

func (b binding) openings() (found []opening) {
	for _, member := range append(b.Members, b.Member, b.Entity, b.SpecialGroup, b.IAMMember) {
		// Anybody can have a Google account.
		if member == "allUsers" || member == "allAuthenticatedUsers" {
			found = append(found, opening{what: grantsEveryone, right: b.Role + " " + member})
		}
	}
	return found
}

type storageACL struct {
	RoleEntities []string `json:"role_entity"`
	Predefined   string   `json:"predefined_acl"`
	Default      string   `json:"default_acl"`
}

func (a storageACL) openings() (found []opening) {
	for _, pair := range a.RoleEntities {
		role, entity, _ := strings.Cut(pair, ":")
		found = append(found, binding{Role: role, Entity: entity}.openings()...)
	}
	for _, name := range []string{a.Predefined, a.Default} {
		if slices.Contains([]string{"publicRead", "publicReadWrite", "authenticatedRead"}, name) {
			found = append(found, opening{what: grantsEveryone, right: name})
		}
	}
	return found
}

type runService struct {
	Unchecked bool `json:"invoker_iam_disabled"`
	Metadata  []struct {
		Annotations struct {
			Unchecked string `json:"run.googleapis.com/invoker-iam-disabled"`
		}
	}
}

func (s runService) skipsInvokerCheck() bool {
	return s.Unchecked || (len(s.Metadata) > 0 && s.Metadata[0].Annotations.Unchecked == "true")
}

type firewall struct {
	Direction string
	Disabled  bool
	Sources   []string `json:"source_ranges"`
	Allow     []struct {
		Protocol string
		Ports    []string
	}
}

func (f firewall) openings() (found []opening) {
	if f.Disabled || f.Direction == "EGRESS" {
		return nil
	}
	for _, allowed := range f.Allow {
		found = append(found, openPorts(f.Sources, googlePorts(allowed.Protocol, allowed.Ports)...)...)
	}
	return found
}

type firewallPolicyRule struct {
	Action, Direction string
	Disabled          bool
	Match             []struct {
		Sources []string `json:"src_ip_ranges"`
		Layer4  []struct {
			Protocol string `json:"ip_protocol"`
			Ports    []string
		} `json:"layer4_configs"`
	}
}

func (r firewallPolicyRule) openings() (found []opening) {
	if r.Disabled || r.Action != "allow" || r.Direction == "EGRESS" {
		return nil
	}
	for _, match := range r.Match {
		for _, allowed := range match.Layer4 {
			found = append(found, openPorts(match.Sources, googlePorts(allowed.Protocol, allowed.Ports)...)...)
		}
	}
	return found
}

func googlePorts(protocol string, ports []string) []string {
	switch {
	case protocol == "all":
		return []string{everyPort}
	case len(ports) == 0:
		return []string{protocol}
	}
	return lists.Map(ports, func(port string) string { return protocol + "/" + port })
}

type sqlInstance struct {
	Settings []struct {
		IP []struct {
			Networks []struct{ Value string } `json:"authorized_networks"`
		} `json:"ip_configuration"`
	}
}

func (i sqlInstance) openings() []opening {
	var ranges []string
	for _, settings := range i.Settings {
		for _, ip := range settings.IP {
			for _, network := range ip.Networks {
				ranges = append(ranges, network.Value)
			}
		}
	}
	return openPorts(ranges, "")
}
