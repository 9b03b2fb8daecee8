package repair

import (
	"testing"

	"github.com/tfhatch/tfhatch/internal/resources"
)

func TestOnlyWhatIsWholeIsUntainted(t *testing.T) {
	for kind, want := range map[string]bool{
		"google_project_service": true, "google_project_iam_member": true, "google_cloud_run_v2_service": true,
		"google_sql_database_instance": false, "terraform_data": false,
	} {
		if resources.CanBeUntainted(kind) != want {
			t.Errorf("%s should be kept: %v", kind, want)
		}
	}
}
