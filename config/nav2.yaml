# Stock Nav2 Jazzy on terrain costs. These sections replace those of the same name in your Nav2
# parameters; docs/nav2.md has the steps. Set robot_radius and the speeds for your vehicle.
local_costmap:
  local_costmap:
    ros__parameters:
      global_frame: odom
      robot_base_frame: base_link
      robot_radius: 0.4
      rolling_window: true
      width: 20
      height: 20
      resolution: 0.1  # no coarser than the terrain grid
      update_frequency: 5.0
      publish_frequency: 2.0
      always_send_full_costmap: true
      # These three keep costs graded. They belong here, not under the layer.
      trinary_costmap: false
      use_maximum: false
      track_unknown_space: true
      plugins: [terrain_layer, obstacle_layer, inflation_layer]  # terrain first
      terrain_layer:
        plugin: nav2_costmap_2d::StaticLayer
        # Not /terrain/costmap: a lidar's rays would turn its unknown cells free.
        map_topic: /terrain/nav2_costmap
      obstacle_layer:
        plugin: nav2_costmap_2d::ObstacleLayer
        combination_method: 2  # or what a lidar has cleared is free once the grid rolls on
        observation_sources: watchdog lidar
        watchdog:
          topic: /terrain/hazards
          data_type: PointCloud2
          marking: true  # a source that neither marks nor clears is not watched
          obstacle_max_range: 0.0  # so that it marks nothing
          expected_update_rate: 0.5  # seconds
        lidar:  # your own, if you have one
          topic: /lidar/points
          data_type: PointCloud2
          clearing: true
          max_obstacle_height: 2.0
          obstacle_max_range: 10.0
          raytrace_max_range: 12.0  # within the terrain grid, wherever that has rolled to
      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer
        inflation_radius: 1.0
        cost_scaling_factor: 3.0

# The same layers. ROS parameter files cannot share a section by alias.
global_costmap:
  global_costmap:
    ros__parameters:
      global_frame: map
      robot_base_frame: base_link
      robot_radius: 0.4
      rolling_window: true
      width: 50
      height: 50
      resolution: 0.1
      update_frequency: 1.0
      publish_frequency: 1.0
      always_send_full_costmap: true
      trinary_costmap: false
      use_maximum: false
      track_unknown_space: true
      plugins: [terrain_layer, obstacle_layer, inflation_layer]
      terrain_layer:
        plugin: nav2_costmap_2d::StaticLayer
        map_topic: /terrain/nav2_costmap
      obstacle_layer:
        plugin: nav2_costmap_2d::ObstacleLayer
        combination_method: 2
        observation_sources: watchdog lidar
        watchdog:
          topic: /terrain/hazards
          data_type: PointCloud2
          marking: true
          obstacle_max_range: 0.0
          expected_update_rate: 0.5
        lidar:
          topic: /lidar/points
          data_type: PointCloud2
          clearing: true
          max_obstacle_height: 2.0
          obstacle_max_range: 10.0
          raytrace_max_range: 12.0
      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer
        inflation_radius: 1.0
        cost_scaling_factor: 3.0

planner_server:
  ros__parameters:
    expected_planner_frequency: 1.0
    costmap_update_timeout: 2.0  # longer than the global costmap's period
    planner_plugins: [GridBased]
    GridBased:
      plugin: nav2_navfn_planner::NavfnPlanner
      tolerance: 0.5
      allow_unknown: true  # for goals beyond the terrain grid; it costs the most

controller_server:
  ros__parameters:
    controller_frequency: 20.0
    costmap_update_timeout: 0.3
    failure_tolerance: 0.3
    progress_checker_plugins: [progress_checker]
    goal_checker_plugins: [goal_checker]
    controller_plugins: [FollowPath]
    progress_checker:
      plugin: nav2_controller::SimpleProgressChecker
    goal_checker:
      plugin: nav2_controller::SimpleGoalChecker
      xy_goal_tolerance: 0.5
      yaw_goal_tolerance: 0.5
    FollowPath:
      plugin: nav2_regulated_pure_pursuit_controller::RegulatedPurePursuitController
      desired_linear_vel: 0.8
      lookahead_dist: 1.2
      allow_reversing: false  # the camera looks ahead
      use_cost_regulated_linear_velocity_scaling: false  # it would take grass for a near obstacle

collision_monitor:
  ros__parameters:
    base_frame_id: base_link
    odom_frame_id: odom
    cmd_vel_in_topic: cmd_vel_smoothed
    cmd_vel_out_topic: cmd_vel
    state_topic: collision_monitor_state
    transform_tolerance: 0.2
    source_timeout: 0.6  # from the camera's stamp
    base_shift_correction: true
    polygons: [approach]
    approach:
      type: polygon
      action_type: approach
      footprint_topic: /local_costmap/published_footprint
      time_before_collision: 2.0
      simulation_time_step: 0.1
      min_points: 1  # the points are lethal cells, not raw returns
    observation_sources: [terrain]
    terrain:
      type: pointcloud
      topic: /terrain/hazards
      min_height: 0.05
      max_height: 0.5
