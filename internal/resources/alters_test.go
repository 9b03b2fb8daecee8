package resources

import (
	"strings"
	"testing"
)

// objectOf reads "type values [awaited argument]".
func objectOf(text string) Object {
	parts := strings.Fields(text)
	return Object{Type: parts[0], Values: []byte(parts[1]), Awaited: parts[2:]}
}

func TestWhichCreationsAlterWhatIsThere(t *testing.T) {
	there := []Object{
		objectOf(`google_cloud_run_v2_service {"name":"api","id":"projects/p/locations/l/services/api"}`),
		objectOf(`google_artifact_registry_repository {"name":"web","repository_id":"web"}`),
		objectOf(`google_service_account {"account_id":"runner","email":"runner@p.iam.gserviceaccount.com"}`),
		objectOf(`google_secret_manager_secret {"secret_id":"db","id":"projects/p/secrets/db"}`),
		objectOf(`google_storage_bucket {"name":"uploads"}`),
		objectOf(`google_bigquery_dataset {"dataset_id":"events"}`), objectOf(`google_service_account {"account_id":"web"}`),
		objectOf(`aws_iam_role {"name":"task","id":"task"}`),
		objectOf(`aws_vpc {"id":"vpc-1"}`), objectOf(`aws_security_group {"id":"sg-1"}`), objectOf(`aws_lb_listener {"arn":"arn:listener"}`),
	}
	fresh := []Object{
		objectOf(`google_cloud_run_v2_service {"name":"web"}`),
		objectOf(`google_service_account {"account_id":"api"}`),
		objectOf(`google_secret_manager_secret {"secret_id":"token"}`),
		objectOf(`google_cloud_run_v2_service_iam_member {"name":"by-hand"}`),
		objectOf(`aws_iam_role {"name":"worker"}`),
	}
	for creation, want := range map[string]bool{
		`google_cloud_run_v2_service_iam_member {"name":"api","member":"allUsers"}`:                             true,
		`google_cloud_run_v2_service_iam_member {"name":"projects/p/locations/l/services/api"} member`:          true,
		`google_cloud_run_v2_service_iam_member {"name":"by-hand","member":"allUsers"}`:                         true,
		`google_cloud_run_service_iam_policy {"service":"api"} policy_data`:                                     true,
		`google_storage_bucket_iam_member {"bucket":"uploads","member":"allUsers"}`:                             true,
		`google_project_iam_member {"project":"p","member":"serviceAccount:runner@p.iam.gserviceaccount.com"}`:  true,
		`google_project_iam_binding {"project":"p","members":["serviceAccount:api@p.iam.gserviceaccount.com"]}`: true,
		`google_secret_manager_secret_version {"secret":"projects/p/secrets/db"} secret_data`:                   true,
		`google_secret_manager_secret_version {"secret":"projects/p/secrets/by-hand"} secret_data`:              true,
		`google_cloud_run_domain_mapping {"name":"example.com","spec":[{"route_name":"api"}]}`:                  true,
		`google_bigquery_dataset_iam_member {"dataset_id":"events"} member`:                                     true,
		`google_project_iam_member {"project":"p","member":"serviceAccount:web@p.iam.gserviceaccount.com"}`:     true,
		`google_org_policy_policy {"parent":"projects/p"}`:                                                      true,
		`google_compute_firewall {"name":"open","network":"default"}`:                                           true,
		`google_of_a_later_provider {"name":"x","target":"uploads"}`:                                            true,
		`aws_iam_role_policy_attachment {"role":"task"} policy_arn`:                                             true,
		`aws_vpc_security_group_ingress_rule {"security_group_id":"sg-1"} referenced_security_group_id`:         true,
		`aws_lb_listener_rule {"listener_arn":"arn:listener"} action`:                                           true,
		`aws_lambda_permission {"function_name":"by-hand"}`:                                                     true,
		`aws_secretsmanager_secret_version {"secret_id":"by-hand"} secret_string`:                               true,

		`google_cloud_run_v2_service_iam_member {"name":"web","member":"allUsers"}`:                                        false,
		`google_cloud_run_v2_service_iam_member {"name":"web","member":"serviceAccount:runner@p.iam.gserviceaccount.com"}`: false,
		`google_cloud_run_v2_service_iam_member {"member":"allUsers"} name`:                                                false,
		`google_project_iam_member {"project":"p","member":"serviceAccount:api@p.iam.gserviceaccount.com"}`:                false,
		`google_project_iam_member {"project":"p"} member`:                                                                 false,
		`google_secret_manager_secret_version {"secret":"projects/p/secrets/token"}`:                                       false,
		`google_artifact_registry_repository {"repository_id":"api"}`:                                                      false,
		`google_service_account {"account_id":"uploads","display_name":"api"}`:                                             false,
		`google_sql_database_instance {"name":"db","settings":[{"user_labels":{"app":"api"}}]}`:                            false,
		`google_project_service {"service":"run.googleapis.com"}`:                                                          false,
		`aws_iam_role_policy_attachment {"role":"worker"}`:                                                                 false,
		`aws_lb_target_group {"name":"task","vpc_id":"vpc-1"}`:                                                             false,
		`aws_iam_policy {"name":"read"}`:                                                                                   false,
	} {
		if got := Alters(objectOf(creation), there, fresh); got != want {
			t.Errorf("%s alters what is there: %v", creation, got)
		}
	}
}

func TestWhichCreationsArePartsOfAnothersObjects(t *testing.T) {
	own := []Object{objectOf(`google_cloud_run_v2_service {"name":"api"}`), objectOf(`google_service_account {"account_id":"uploads"}`)}
	others := []Object{
		objectOf(`google_cloud_run_v2_service {"name":"api","project":"p"}`), objectOf(`google_storage_bucket {"name":"uploads"}`),
		objectOf(`google_service_account {"email":"runner@p.iam.gserviceaccount.com"}`),
		objectOf(`aws_iam_role {"name":"task"}`), objectOf(`aws_vpc {"id":"vpc-1"}`), objectOf(`aws_lb_listener {"arn":"arn:listener"}`),
	}
	for creation, want := range map[string]struct{ isPart, looks bool }{
		`google_storage_bucket_iam_policy {"bucket":"uploads"}`:                            {true, true},
		`aws_iam_role_policy_attachment {"role":"task"}`:                                   {true, true},
		`aws_lb_listener_rule {"listener_arn":"arn:listener"} action`:                      {true, true},
		`google_project_iam_binding {"project":"p"}`:                                       {true, true},
		`google_project_iam_binding {"project":"q"}`:                                       {false, true},
		`google_storage_bucket_iam_policy {"bucket":"by-hand"}`:                            {false, true},
		`google_cloud_run_v2_service_iam_member {"name":"api","role":"roles/run.invoker"}`: {false, false},
		`google_project_iam_member {"member":"serviceAccount:runner@p.iam"}`:               {false, false},
		`aws_subnet {"vpc_id":"vpc-1"}`:                                                    {false, false},
	} {
		looks := false
		if got := IsPartOfAnother(objectOf(creation), own, func() []Object { looks = true; return others }); got != want.isPart || looks != want.looks {
			t.Errorf("%s: is a part: %v, looks at the others: %v", creation, got, looks)
		}
	}
}
